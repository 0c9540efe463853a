"""Which operands an instruction may write its result over. The dump does not say, so this follows XLA's two rules.

An instruction that *updates* an operand has its result there (`AliasInfo::GetInPlaceInputOutputPairs`). One that reads
an operand *in step*, each element only for the result's element at the same place in memory, may have it there
(`HloDataflowAnalysis::CanShareOperandBufferWithUser`, and `FusionCanShareBufferHint` for GPUs).
"""

from collections.abc import Iterator

from .hlo import Computation, Index, Instruction, Layout, Module, aliases

_ELEMENTWISE = frozenset(
    """abs acos acosh add and asin asinh atan2 atanh bitcast-convert cbrt ceil clamp compare complex convert copy cosh
    cosine count-leading-zeros divide erf exponential exponential-minus-one floor imag is-finite log log-plus-one
    logistic map maximum minimum mulhi multiply negate not or popcnt power real reduce-precision remainder rng
    round-nearest-afz round-nearest-even rsqrt select shift-left shift-right-arithmetic shift-right-logical sign sine
    sinh sqrt stochastic-convert subtract tan tanh xor""".split()  # noqa: SIM905
)
_UPDATES = {
    **dict.fromkeys(("dynamic-update-slice", "scatter", "sort", "all-reduce", "set-dimension-size"), 0),
    **dict.fromkeys(("triangular-solve", "ragged-all-to-all", "collective-permute"), 1),
}
"""The operand in which the first result is made. Any further results are made in the operands after it."""

Part = tuple[int, Index]
"""The number of an operand or a parameter, and a place in it."""


class InPlace:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._updates: dict[Instruction, dict[Index, Part]] = {}
        self._in_step: dict[Instruction, set[int]] = {}
        """For each fusion, the numbers of the operands that it reads in step."""
        for computation in module.computations.values():  # Each stands before those that call it.
            for each in computation.instructions.values():
                self._updates[each] = dict(self._updated_by(each))
                if each.opcode == "fusion":
                    self._in_step[each] = set(self._parameters_in_step(each))

    def overwritable(self, computation: Computation, user: Instruction, result: Index) -> Iterator[tuple[str, Index]]:
        """The operands, and the parts of them, for one part of the result. The caller compares their sizes."""
        if updated := self._updates[user].get(result):
            yield user.operands[updated[0]], updated[1]
        if shape := user.shapes[result]:
            out_of_step = {
                name
                for number, name in enumerate(user.operands)
                if not (layout := computation.instructions[name].layout)
                or self._needed(computation, user, number, result, shape.layout) != layout
            }
            yield from ((name, ()) for name in user.operands if name not in out_of_step)

    def _updated_by(self, user: Instruction) -> Iterator[tuple[Index, Part]]:
        """Each part of the result that is an operand with some elements replaced, and that operand."""
        found = [(result, (number, part)) for result, number, part in aliases(user.attributes)]
        for result in (index for index, shape in user.shapes.items() if shape):
            if user.opcode in _UPDATES:
                found.append((result, (_UPDATES[user.opcode] + sum(result), ())))
            elif user.opcode == "fusion" and (parameter := self._updated_parameter(user, result)):
                found.append((result, parameter))
        return ((result, part) for result, part in found if part[0] < len(user.operands))

    def _updated_parameter(self, fusion: Instruction, index: Index) -> Part | None:
        """Follow a result back to a parameter, through at least one update and whatever only renames a value."""
        fused = self._module.called_by(fusion, "calls")[0]
        this, updated = fused.instructions[fused.root], False
        while this.opcode != "parameter":
            if this.opcode == "tuple" and index and index[0] < len(this.operands):
                number, index = index[0], index[1:]
            elif this.opcode == "get-tuple-element" and this.operands:
                number, index = 0, (this.number(), *index)
            elif this.opcode in ("bitcast", "reshape") and this.operands:
                number = 0
            elif index in self._updates[this]:
                (number, index), updated = self._updates[this][index], True
            else:
                return None
            this = fused.instructions[this.operands[number]]
        return (this.number(), index) if updated else None

    def _parameters_in_step(self, fusion: Instruction) -> Iterator[int]:
        """Go from the root to the parameters. Values between them are not in memory, so their layouts do not count."""
        fused = self._module.called_by(fusion, "calls")[0]
        needs: dict[str, Layout | None] = {fused.root: fused.instructions[fused.root].layout}
        for this in reversed(fused.instructions.values()):
            if this.opcode == "parameter" and needs.get(this.name, this.layout) == this.layout:
                yield this.number()
            for number, name in enumerate(this.operands if this.name in needs else ()):
                is_output = this.opcode == "tuple" and this.name == fused.root
                # The reduction that a GPU's input fusion is built on reads an element before any output is written.
                if is_output or (this.opcode == "reduce" and "kind=kInput" in fusion.attributes and needs[this.name]):
                    need = fused.instructions[name].layout
                else:
                    need = self._needed(fused, this, number, (), needs[this.name])
                needs[name] = need if needs.get(name, need) == need else None

    def _needed(
        self, computation: Computation, user: Instruction, number: int, result: Index, written: Layout | None
    ) -> Layout | None:
        """The layout in which an operand is read in step with a result that is `written` so, if there is one."""
        operand, shape = computation.instructions[user.operands[number]].layout, user.shapes.get(result)
        if not (operand and shape and written):
            return None
        if user.opcode == "bitcast" or number in self._in_step.get(user, ()):
            return operand if written == shape.layout else None
        updates = user.opcode in _UPDATES and self._updates[user].get(result) == (number, ())
        return written if (updates or user.opcode in _ELEMENTWISE) and operand.dims == written.dims else None
