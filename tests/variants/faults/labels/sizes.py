"""Passes and lowerings that are right until some count or magnitude is large."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from anfcheck.oracle.anf.model import Attr, NodeId
from anfcheck.oracle.labels.assign import LabelPass
from anfcheck.oracle.labels.code import Cell, Code, Instruction, Kernel, LabelGoto, LabelId, LabelSet, LabelSwitch
from anfcheck.oracle.labels.graphs import LABEL_INDEX, KernelGraph, KernelGraphId
from anfcheck.oracle.labels.lowering import Lowering, Place
from anfcheck.oracle.programs.model import Step
from anfcheck.oracle.programs.sites import Branch, Site
from anfcheck.strategies.labels.facts import depths

from .declare import wrong

ANSWER = "computes-the-answer"

# The pass


@wrong("visited-set-of-1024-bits", "LBL-8", "answers", needs_size=True)
class VisitedSetOf1024Bits(LabelPass):
    """The visited set is indexed by a graph's id modulo 1,024, so a graph can pass for entered."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        super().visit(root)  # For its errors.
        marks: dict[int, KernelGraph] = {}
        for id in depths([graph.children for graph in self.graphs], root):
            marks.setdefault(id % 1024, self.graphs[id])
        return list(marks.values())


@wrong("depth-in-a-byte", "LBL-8", "answers", needs_size=True)
class DepthInAByte(LabelPass):
    """Does not descend below the depth 255."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        super().visit(root)
        entered = depths([graph.children for graph in self.graphs], root)
        return [self.graphs[id] for id, depth in entered.items() if depth < 256]


@wrong("sixty-four-children", "LBL-8", "answers", needs_size=True)
class SixtyFourChildren(LabelPass):
    """Follows only the first 64 entries of a child list."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        super().visit(root)
        return [self.graphs[id] for id in depths([graph.children[:64] for graph in self.graphs], root)]


@wrong("goto-id-of-ten-bits", "LBL-14", "targets-kept", needs_size=True)
class GotoIdOfTenBits(LabelPass):
    """A goto keeps the low ten bits of a fresh id."""

    def resolve_goto(self, goto: NodeId) -> None:
        is_new = self.attr(goto, LABEL_INDEX) is None
        super().resolve_goto(goto)
        if is_new and self.id_of(goto) < len(self.nodes):
            self.set_attr(goto, LABEL_INDEX, Attr("uint32", self.id_of(goto) % 1024))


@wrong("given-id-is-signed", "LBL-4 LBL-14", "targets-kept", needs_size=True)
class GivenIdIsSigned(LabelPass):
    """Reads an id as an int32, and takes a negative one for 0."""

    def id_of(self, node: NodeId) -> int:
        given = super().id_of(node)
        return given if given < 2**31 else 0


@wrong("switch-width-in-a-byte", "LBL-17", "targets-kept", needs_size=True)
class SwitchWidthInAByte(LabelPass):
    """A switch keeps at most 255 targets."""

    def targets(self, switch: NodeId) -> list[NodeId]:
        return super().targets(switch)[:255]


@wrong("sixty-four-jumps-to-a-label", "LBL-13 LBL-14", "targets-kept", needs_size=True)
class SixtyFourJumpsToALabel(LabelPass):
    """A label has room for 64 gotos that wait for its id. Later ones are left as they are."""

    def assign_label(self, root: KernelGraphId) -> None:
        self.waiting: Counter[tuple[NodeId, ...]] = Counter()
        super().assign_label(root)

    def resolve_goto(self, goto: NodeId) -> None:
        target = self.args(goto)[:1]
        self.waiting[target] += bool(target)
        if self.waiting[target] <= 64:
            super().resolve_goto(goto)


@wrong("order-read-in-one-block", "LBL-13", "targets-kept", needs_size=True)
class OrderReadInOneBlock(LabelPass):
    """Pass 2 sees only the first 1,024 nodes of an order."""

    def resolve_jumps(self, graph: KernelGraph) -> None:
        super().resolve_jumps(replace(graph, order=graph.order[:1024]))


@wrong("counts-of-sixty-four-roots", "LBL-20", "count", needs_size=True)
class CountsOfSixtyFourRoots(LabelPass):
    """Keeps the counts of the latest 64 roots."""

    def assign_label(self, root: KernelGraphId) -> None:
        super().assign_label(root)
        self.counts = dict(list(self.counts.items())[-64:])


# Lowerings


@wrong("jump-offset-of-14-bits", "LBL-34 LBL-47", ANSWER, needs_size=True)
class JumpOffsetOf14Bits(Lowering):
    """A goto holds a signed distance of 14 bits. One that has further to go is left out."""

    def code(self) -> Code:
        code = super().code()
        places = {each.id: at for at, each in enumerate(code.instructions) if isinstance(each, LabelSet)}
        near = (
            each
            for at, each in enumerate(code.instructions)
            if not isinstance(each, LabelGoto) or abs(places[each.id] - at) < 2**13
        )
        return replace(code, instructions=tuple(near))


@wrong("return-index-of-7-bits", "LBL-42 LBL-47", ANSWER, needs_size=True)
class ReturnIndexOf7Bits(Lowering):
    """`ri` stops at 127, so later callers are returned to as the 128th."""

    def enter(self, place: Place, branch: Branch) -> list[Instruction]:
        code = super().enter(place, branch)
        if self.return_points[branch.function].index(place) < 128:
            return code
        return [*code[:-2], Kernel(self.return_index(branch.function)[0], "constant", value=127), code[-1]]


@wrong("saves-256-cells", "LBL-41 LBL-47", ANSWER, needs_size=True)
class Saves256Cells(Lowering):
    """A frame has room for 256 cells."""

    def saved(self, place: Place) -> list[Cell]:
        return self.cells_of(place.function, range(place.value))[:256] + self.return_index(place.function)


@wrong("sixty-four-args", "LBL-42 LBL-47", ANSWER, needs_size=True)
class SixtyFourArgs(Lowering):
    """Passes only the first 64 args."""

    def pass_args(self, place: Place, branch: Branch) -> list[Instruction]:
        code = super().pass_args(place, branch)
        return code[: len(code) // 2 + 64]


@wrong("jump-table-of-64", "LBL-43 LBL-47", ANSWER, needs_size=True)
class JumpTableOf64(Lowering):
    """A switch's list repeats after 64 entries."""

    def choose(self, site: Site, selector: Cell, labels: list[LabelId]) -> list[Instruction]:
        return super().choose(site, selector, [labels[entry % 64] for entry in range(len(labels))])


@wrong("constants-as-floats", "LBL-47", ANSWER, needs_size=True)
class ConstantsAsFloats(Lowering):
    """A constant passes through a float32, which loses the lowest bit from 2^24 on."""

    def step(self, place: Place, node: Step) -> list[Instruction]:
        is_rounded = node.op == "constant" and abs(node.value) > 2**24
        return super().step(place, replace(node, value=node.value & ~1) if is_rounded else node)


@wrong("recursion-depth-in-a-byte", "LBL-41 LBL-47", ANSWER, needs_size=True)
class RecursionDepthInAByte(Lowering):
    """Counts the waiting recursive sites, and traps when there are 256."""

    def layout(self) -> Code:
        code = super().layout()
        start = [Kernel(f"k{value}", "constant", value=value) for value in (1, 256)]
        return replace(code, instructions=(*start, Kernel("depth", "constant"), *code.instructions))

    def site(self, place: Place) -> list[Instruction]:
        if not self.is_recursive(place):
            return super().site(place)
        label = self.new_label()
        check: Sequence[Instruction] = (
            Kernel("depth", "add", ("depth", "k1")),
            Kernel("full", "equal", ("depth", "k256")),
            LabelSwitch("full", (label,)),
            LabelSet(label),
        )
        return [*check, *super().site(place), Kernel("depth", "sub", ("depth", "k1"))]
