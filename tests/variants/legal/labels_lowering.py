"""Lowerings that share no calling convention with the oracle's, or are much slower."""

from anfcheck.oracle.labels.code import (
    Cell,
    Code,
    Instruction,
    Kernel,
    LabelGoto,
    LabelSet,
    LabelSwitch,
    LowerRequest,
    StackPop,
    StackPush,
    targets,
)
from anfcheck.oracle.labels.lowering import Lowering, Place
from anfcheck.oracle.programs.model import ROOT, FunctionId
from anfcheck.oracle.programs.sites import Branch
from anfcheck.strategies.labels.operations import LOWER
from anfcheck.strategies.operation import Support
from anfcheck.strategies.programs.features import FIRST_ORDER_FEATURES

from ..variant import legal


class TailSites(Lowering):
    """A site that is not in tail position pushes its own number. Every function returns through one switch on that."""

    def __init__(self, request: LowerRequest) -> None:
        super().__init__(request)
        self.dispatch, self.end = self.new_label(), self.new_label()
        self.waiting = [place for place in self.sites if place.function in self.lowered and not self.is_tail(place)]

    def is_tail(self, place: Place) -> bool:
        function = self.functions[place.function]
        return place.value == function.output == len(function.parameters) + len(function.nodes) - 1

    def code(self) -> Code:
        """Without gotos to the next instruction, and without unused labels, whose ids are left as gaps."""
        labels = (*(self.return_labels[place] for place in self.waiting), self.end)
        flat = [Kernel("site", "constant", value=len(self.waiting)), StackPush("site"), *self.block(ROOT)]
        for function in reversed(self.lowered[1:]):
            flat += self.block(function)
        flat += [LabelSet(self.dispatch), StackPop("site"), LabelSwitch("site", labels), LabelSet(self.end)]
        flat = [
            instruction
            for instruction, following in zip(flat, [*flat[1:], None], strict=True)
            if not (isinstance(instruction, LabelGoto) and following == LabelSet(instruction.id))
        ]
        used = {id for instruction in flat for id in targets(instruction)}
        kept = tuple(each for each in flat if not isinstance(each, LabelSet) or each.id in used)
        return Code(kept, self.new_label(), tuple(self.parameters(ROOT)), tuple(self.return_cells(ROOT)), self.weights)

    def site(self, place: Place) -> list[Instruction]:
        return self.jump(place, self.sites[place]) if self.is_tail(place) else super().site(place)

    def saved(self, place: Place) -> list[Cell]:
        function = self.functions[place.function]
        live = {function.output}
        for value, node in function.numbered():
            if later := self.sites.get(Place(place.function, value)) if value > place.value else None:
                live.update(arg for branch in later.branches for arg in branch.args)
                live.update(() if later.selector is None else (later.selector,))
            elif value > place.value:
                live.update(node.args)
        return self.cells_of(place.function, sorted(value for value in live if value < place.value))

    def enter(self, place: Place, branch: Branch) -> list[Instruction]:
        code: list[Instruction] = []
        if not self.is_tail(place):
            code += [Kernel("site", "constant", value=self.waiting.index(place)), StackPush("site")]
        code += map(StackPush, self.cells_of(place.function, branch.args))
        code += map(StackPop, reversed(self.parameters(branch.function)))
        return [*code, LabelGoto(self.entry_labels[branch.function])]

    def jump_back(self, function: FunctionId) -> list[Instruction]:
        return [LabelGoto(self.dispatch)]


@legal("labels-tail-sites", LOWER, Support(features=(*FIRST_ORDER_FEATURES, "label-limit")))
def tail_sites(request: LowerRequest) -> Code:
    """Has tail sites, saves only live values, passes args and return points on the stack, and has gaps in its ids."""
    return TailSites(request).code()


class Dawdling(Lowering):
    rounds = 10
    careful_steps = 100
    """To save everything at all sites of a long function would give code of quadratic length."""

    def is_recursive(self, place: Place) -> bool:
        return place.value < self.careful_steps or super().is_recursive(place)

    def enter(self, place: Place, branch: Branch) -> list[Instruction]:
        again, done = self.new_label(), self.new_label()
        return [
            Kernel("left", "constant", value=self.rounds),
            Kernel("one", "constant", value=1),
            LabelSet(again),
            Kernel("left", "sub", ("left", "one")),
            Kernel("over", "less", ("left", "one")),
            LabelSwitch("over", (again, done)),
            LabelSet(done),
            *super().enter(place, branch),
        ]


@legal("labels-dawdling", LOWER, Support(features=(*FIRST_ORDER_FEATURES, "exclusive-switch-ids")))
def dawdling(request: LowerRequest) -> Code:
    """Saves everything at sites that are not recursive too, and idles in a loop before each call."""
    return Dawdling(request).code()
