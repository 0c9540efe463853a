"""Mistakes in the backward pass through control flow. Each needs several things to meet in one program."""

from collections.abc import Hashable, Sequence

from anfcheck.oracle.programs.structured import Instruction

from ...buffered import kernels
from ...buffered.buffers import Array, Buffer, Hold
from ...buffered.faulty import Faulty, wrong
from ...buffered.tape import Record, Tape

_LOOPS = ("while", "scan")


def _slot(record: Record) -> Hashable:
    """Names a carried value in all the rounds of one run of its loop."""
    return record.place, record.result.storage


@wrong("hazard-view-of-carried-not-saved", "PRG-20", "right-gradients", blind=True)
class ViewOfCarriedNotSaved(Tape):
    """In a loop a float view is not saved, since it costs nothing to make again; but its buffer is written anew."""

    def save(self, record: Record, at: int) -> Array:
        operand = record.operands[at]
        return (
            operand.array
            if operand.is_float and operand.is_view and record.within(*_LOOPS)
            else super().save(record, at)
        )


class _SavesNoCopyOutsideLoops(Tape):
    def save(self, record: Record, at: int) -> Array:
        if record.within(*_LOOPS):
            return super().save(record, at)
        self.lent.add(record.operands[at].storage)
        return record.operands[at].array

    def __init__(self) -> None:
        super().__init__()
        self.lent: set[Hashable] = set()


@wrong("hazard-update-over-a-saved-operand", "PRG-20", "right-gradients", blind=True)
class UpdateOverASavedOperand(Faulty):
    """Outside loops the backward pass reads operands where they lie. An update does not count that as a use."""

    tape_type = _SavesNoCopyOutsideLoops

    def holds(self, buffer: Buffer, writer: Instruction) -> list[Hold]:
        assert isinstance(self.tape, _SavesNoCopyOutsideLoops)
        is_lent = writer.op != "update" and buffer.storage in self.tape.lent
        return [Hold(writer, "later")] if is_lent else super().holds(buffer, writer)


class _OneSlot(Tape):
    """Some operands are saved in one place for each instruction, and not on a stack."""

    def __init__(self) -> None:
        super().__init__()
        self.slots: dict[tuple[int, int], Array] = {}

    def has_no_stack(self, record: Record, at: int) -> bool:
        raise NotImplementedError

    def save(self, record: Record, at: int) -> Array:
        saved = super().save(record, at)
        if not self.has_no_stack(record, at):
            return saved
        slot = self.slots.setdefault((id(record.instruction), at), saved)
        slot[...] = saved
        return slot


@wrong("hazard-arm-in-a-loop-saves-once", "PRG-20", "right-gradients", blind=True)
class ArmInALoopSavesOnce(_OneSlot):
    """Only a loop's own body saves on a stack. An arm within it keeps the operands of its last run."""

    def has_no_stack(self, record: Record, at: int) -> bool:
        return bool(record.place and record.place.instruction.op in ("if", "case") and record.within(*_LOOPS))


@wrong("hazard-callee-saves-once", "PRG-20", "right-gradients", blind=True)
class CalleeSavesOnce(_OneSlot):
    """A function saves outside any loop in fixed places, so a second or a recursive call overwrites the first's."""

    def has_no_stack(self, record: Record, at: int) -> bool:
        return bool(record.within("call")) and not record.within(*_LOOPS)


@wrong("hazard-position-not-stacked", "PRG-20", "right-gradients", blind=True)
class PositionNotStacked(_OneSlot):
    """Only floats are stacked, so in a loop each slice and update goes backwards at the position of its last run."""

    def has_no_stack(self, record: Record, at: int) -> bool:
        return record.instruction.op in ("slice", "update") and bool(record.within(*_LOOPS))


@wrong("hazard-ignored-carry-keeps-its-gradient", "PRG-20", "right-gradients", blind=True)
class IgnoredCarryKeepsItsGradient(Tape):
    """Each carried value has one buffer for its gradient, which a round that ignores the value does not clear."""

    def __init__(self) -> None:
        super().__init__()
        self.left: dict[Hashable, Array] = {}

    def pop(self, record: Record) -> None:
        if record.kind in ("enter", "carry"):
            if record.result in self.gradients:
                self.left[_slot(record)] = self.gradients[record.result]
            elif _slot(record) in self.left:
                self.gradients[record.result] = self.left[_slot(record)]
        super().pop(record)


@wrong("hazard-captured-view-gets-one-round", "PRG-20", "right-gradients", blind=True)
class CapturedViewGetsOneRound(Tape):
    """A view that a loop makes of a value from outside sends back the gradient of one round, and not of all."""

    def __init__(self) -> None:
        super().__init__()
        self.sent: set[Hashable] = set()

    def accumulate(self, record: Record, operand: Buffer, part: Array) -> None:
        if record.instruction.op in kernels.VIEWS and (loops := record.within(*_LOOPS)):
            if (key := (id(record.instruction), operand, loops[0])) in self.sent:
                return
            self.sent.add(key)
        super().accumulate(record, operand, part)


@wrong("hazard-output-gradients-by-round", "PRG-19 PRG-20", "right-gradients", blind=True)
class OutputGradientsByRound(Tape):
    """Round n of a scan takes row n of its outputs' gradients, also if the scan runs in reverse."""

    def pull(self, record: Record, gradient: Array) -> Sequence[Array | None]:
        if record.kind == "stack":
            record.rows = sorted(record.rows)
        return super().pull(record, gradient)


@wrong("hazard-shared-gradient-cleared", "PRG-20", "right-gradients", blind=True)
class SharedGradientCleared(Tape):
    """An `add` hands one gradient buffer to both operands, and an update clears its window there in place."""

    def pull(self, record: Record, gradient: Array) -> Sequence[Array | None]:
        parts, op = super().pull(record, gradient), record.instruction.op
        if op == "add":
            return [
                gradient if each.shape == gradient.shape else part
                for each, part in zip(record.saved, parts, strict=True)
            ]
        if op == "update":
            window = kernels.window(record.instruction, record.saved)
            part, gradient[window] = gradient[window].copy(), 0
            return [gradient, part]
        return parts

    def accumulate(self, record: Record, operand: Buffer, part: Array) -> None:
        self.gradients[operand] = self.gradients[operand] + part if operand in self.gradients else part


@wrong("hazard-activity-from-the-first-round", "PRG-20", "right-gradients", blind=True)
class ActivityFromTheFirstRound(Tape):
    """A carried value gets no gradient if it depends on constants alone both before and after the first round."""

    def __init__(self) -> None:
        super().__init__()
        self.varies: dict[Buffer, bool] = {}
        self.at_first: dict[Hashable, list[bool]] = {}

    def push(self, record: Record) -> None:
        floats = [each for each in record.operands if each.is_float]
        varies = any(self.varies.get(each, each.storage.owner != "constant") for each in floats)
        self.varies[record.result] = varies
        if record.kind in ("enter", "carry"):
            history = self.at_first.setdefault(_slot(record), [])
            history.append(varies)
            if not any(history[:2]):
                return
        super().push(record)
