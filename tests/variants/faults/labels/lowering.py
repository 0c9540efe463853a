"""Wrong lowerings."""

from itertools import dropwhile

from msgspec.structs import replace

from anfcheck.oracle.data import Refusal
from anfcheck.oracle.labels.code import (
    Assign,
    Cell,
    Code,
    Instruction,
    Kernel,
    LabelGoto,
    LabelId,
    LabelSet,
    LabelSwitch,
    StackPop,
    StackPush,
)
from anfcheck.oracle.labels.ids import exclusive, numbered
from anfcheck.oracle.labels.lowering import Lowering, Place, copies
from anfcheck.oracle.programs.model import FunctionId, Step
from anfcheck.oracle.programs.sites import Branch, Site

from .declare import wrong

ANSWER = "computes-the-answer"


# Steps


@wrong("item-counts-elements", "LBL-47", ANSWER, blind=True)
class ItemCountsElements(Lowering):
    """`item` skips one cell for each earlier element, which is too few after a nested tuple."""

    def step(self, place: Place, node: Step) -> list[Instruction]:
        if node.op != "item":
            return super().step(place, node)
        own = self.cells(*place)
        return copies(own, self.cells_of(place.function, node.args)[node.value : node.value + len(own)])


@wrong("load-makes-no-copy", "LBL-47 LBL-39", ANSWER, blind=True)
class LoadMakesNoCopy(Lowering):
    """A load's result is the weight's own cell, so a later assign changes it."""

    def cells(self, function: FunctionId, value: int) -> list[Cell]:
        node = self.functions[function].node(value)
        return [self.weights[node.value]] if node and node.op == "load" else super().cells(function, value)


@wrong("unused-call-dropped", "LBL-47", ANSWER, blind=True)
class UnusedCallDropped(Lowering):
    """A call whose result nobody reads is jumped over, with the assigns in it."""

    def site(self, place: Place) -> list[Instruction]:
        function = self.functions[place.function]
        code = super().site(place)
        if place.value == function.output or any(place.value in node.args for node in function.nodes):
            return code
        pops = [position for position, each in enumerate(code) if isinstance(each, StackPop)]
        kept = [each for position, each in enumerate(code) if position >= len(pops) and position not in pops]
        return [LabelGoto(self.return_labels[place]), *kept]


@wrong("tail-call-before-assign", "LBL-47", ANSWER)
class TailCallBeforeAssign(Lowering):
    """A call whose result is returned is taken for a tail call although assigns follow it, so they never happen."""

    def step(self, place: Place, node: Step) -> list[Instruction]:
        function = self.functions[place.function]
        is_lost = node.op == "assign" and place.value > function.output
        if is_lost and Place(place.function, function.output) in self.sites:
            return copies(self.cells(*place), self.cells_of(place.function, node.args))
        return super().step(place, node)


# Saving across a recursive call


@wrong("tail-site-not-recursive", "LBL-41", ANSWER, upstream="59e032a1bb")
class TailSiteNotRecursive(Lowering):
    """A site in tail position has a return label but never counts as recursive, so the return index is lost."""

    def is_recursive(self, place: Place) -> bool:
        return place.value != self.functions[place.function].output and super().is_recursive(place)


@wrong("recursion-sought-three-deep", "LBL-47 LBL-41", ANSWER, blind=True)
class RecursionSoughtThreeDeep(Lowering):
    """A site counts as recursive only on a cycle of up to three functions."""

    def is_recursive(self, place: Place) -> bool:
        reached = {branch.function for branch in self.sites[place].branches}
        for _ in range(2):
            reached |= {callee for function in reached for callee in self.callees[function]}
        return place.function in reached


@wrong("recursion-sought-in-first-branch", "LBL-47", ANSWER, blind=True)
class RecursionSoughtInFirstBranch(Lowering):
    """A site counts as recursive only if its first branch leads back."""

    def is_recursive(self, place: Place) -> bool:
        return place.function in self.reached_from([self.sites[place].branches[0].function])


@wrong("saves-nothing", "LBL-41", ANSWER)
class SavesNothing(Lowering):
    """Saves the return index across a recursive call, but no values."""

    def saved(self, place: Place) -> list[Cell]:
        return self.return_index(place.function)


@wrong("call-results-not-saved", "LBL-41", ANSWER)
class CallResultsNotSaved(Lowering):
    """Does not save the results of earlier recursive calls. Wrong only where a function makes two."""

    def saved(self, place: Place) -> list[Cell]:
        earlier = [each for each in self.sites if each.function == place.function and self.is_recursive(each)]
        lost = {cell for each in earlier for cell in self.cells(*each)}
        return [cell for cell in super().saved(place) if cell not in lost]


@wrong("tuple-saved-by-first-leaf", "LBL-47", ANSWER, blind=True)
class TupleSavedByFirstLeaf(Lowering):
    """One cell is saved for each value, so the other leaves of a tuple are lost."""

    def saved(self, place: Place) -> list[Cell]:
        others = {cell for value in range(place.value) for cell in self.cells(place.function, value)[1:]}
        return [cell for cell in super().saved(place) if cell not in others]


@wrong("saves-two-leaves", "LBL-41 LBL-46", ANSWER)
class SavesTwoLeaves(Lowering):
    """Saves only the first two leaves of a tuple."""

    def saved(self, place: Place) -> list[Cell]:
        values = [cell for value in range(place.value) for cell in self.cells(place.function, value)[:2]]
        return values + self.return_index(place.function)


@wrong("weights-saved-like-locals", "LBL-47 LBL-41", ANSWER, blind=True)
class WeightsSavedLikeLocals(Lowering):
    """Weights are saved across a recursive call, which undoes the assigns in it."""

    def saved(self, place: Place) -> list[Cell]:
        return [*super().saved(place), *self.weights]


@wrong("own-result-saved-too", "LBL-38", ANSWER, blind=True)
class OwnResultSavedToo(Lowering):
    """A recursive site also pushes its own cell, which nothing has written yet."""

    def saved(self, place: Place) -> list[Cell]:
        return [*super().saved(place), *self.cells(*place)]


@wrong("pushes-after-copies", "LBL-41 LBL-Q15", ANSWER)
class PushesAfterCopies(Lowering):
    """Pushes after the arg copies, so a function that calls itself saves the new values."""

    def site(self, place: Place) -> list[Instruction]:
        return list(dropwhile(lambda each: isinstance(each, StackPush), super().site(place)))

    def pass_args(self, place: Place, branch: Branch) -> list[Instruction]:
        return [
            *super().pass_args(place, branch),
            *map(StackPush, self.saved(place) if self.is_recursive(place) else ()),
        ]


@wrong("leaves-a-push", "LBL-47", "stack-ends-empty")
class LeavesAPush(Lowering):
    """Pushes the root's parameters, which nothing pops, if the program has a recursive site."""

    def code(self) -> Code:
        code = super().code()
        uses_stack = any(isinstance(each, StackPop) for each in code.instructions)
        return replace(code, instructions=(*map(StackPush, code.inputs if uses_stack else ()), *code.instructions))


@wrong("tail-call-never-pops", "LBL-47", "stack-ends-empty", blind=True)
class TailCallNeverPops(Lowering):
    """A site whose result is returned at once, by a function with one caller, pushes but does not pop."""

    def site(self, place: Place) -> list[Instruction]:
        function = self.functions[place.function]
        is_tail = place.value == function.output == len(function.parameters) + len(function.nodes) - 1
        skips = is_tail and not self.return_index(place.function)
        return [each for each in super().site(place) if not (skips and isinstance(each, StackPop))]


# Args


@wrong("copies-one-by-one", "LBL-47 LBL-42 LBL-Q14", ANSWER, blind=True)
class ArgsCopiedWithoutTemporaries(Lowering):
    """Args go straight to the parameters, so a self-call that permutes them overwrites one before it is read."""

    def pass_args(self, place: Place, branch: Branch) -> list[Instruction]:
        return copies(self.parameters(branch.function), self.cells_of(place.function, branch.args))


@wrong("copies-after-jump", "LBL-42", ANSWER, upstream="72ed409551")
class CopiesAfterJump(Lowering):
    """Nothing orders the copy of a computed arg before the jump, and it is sorted after."""

    def enter(self, place: Place, branch: Branch) -> list[Instruction]:
        *before, goto = super().enter(place, branch)
        computed = [value for value in branch.args if self.functions[place.function].node(value)]
        late = set(self.cells_of(place.function, computed))
        pairs = zip(self.parameters(branch.function), self.cells_of(place.function, branch.args), strict=True)
        moved = {parameter for parameter, arg in pairs if arg in late}
        after = [each for each in before if isinstance(each, Assign) and each.destination in moved]
        return [*(each for each in before if each not in after), goto, *after]


@wrong("copies-for-all-branches", "LBL-43 LBL-Q14", ANSWER)
class CopiesForAllBranches(Lowering):
    """Copies the args of all branches before the switch. Wrong if one function is in two, or is its own branch."""

    def pass_args(self, place: Place, branch: Branch) -> list[Instruction]:
        return []

    def jump(self, place: Place, site: Site) -> list[Instruction]:
        code = [each for branch in site.branches for each in Lowering.pass_args(self, place, branch)]
        return code + super().jump(place, site)


@wrong("if-passes-only-bound-args", "LBL-42 LBL-43", ANSWER)
class IfPassesOnlyBoundArgs(Lowering):
    """The branches of a `switch` get what their partials bind, and not the args of the call."""

    def pass_args(self, place: Place, branch: Branch) -> list[Instruction]:
        call, code = self.functions[place.function].node(place.value), super().pass_args(place, branch)
        lost = len(self.cells_of(place.function, call.args[1:])) if self.sites[place].kind == "switch" else 0
        return code[: len(code) - lost]


# Branches and returns


@wrong("true-branch-first", "LBL-35 LBL-43", ANSWER)
class TrueBranchFirst(Lowering):
    """Lists an if/else as [true, false]."""

    def choose(self, site: Site, selector: Cell, labels: list[LabelId]) -> list[Instruction]:
        return super().choose(site, selector, labels[::-1] if site.kind == "switch" else labels)


@wrong("two-way-layer-taken-for-if", "LBL-47", ANSWER, blind=True)
class TwoWayLayerTakenForIf(Lowering):
    """Every site with two branches lists them as [second, first], a `switch_layer` too."""

    def choose(self, site: Site, selector: Cell, labels: list[LabelId]) -> list[Instruction]:
        swapped = site.kind == "switch_layer" and len(labels) == 2
        return super().choose(site, selector, labels[::-1] if swapped else labels)


@wrong("middle-branch-goes-astray", "LBL-43 LBL-47", ANSWER)
class MiddleBranchGoesAstray(Lowering):
    """The third of four or more branches leads to the second. A run that takes any other is right."""

    def choose(self, site: Site, selector: Cell, labels: list[LabelId]) -> list[Instruction]:
        return super().choose(site, selector, [*labels[:2], labels[1], *labels[3:]] if len(labels) > 3 else labels)


@wrong("negative-layer-index-passed-on", "LBL-38 LBL-35 LBL-43", ANSWER, blind=True)
class NegativeLayerIndexPassedOn(Lowering):
    """The index of a `switch_layer` goes to the LabelSwitch as it is, even if it is negative."""

    def choose(self, site: Site, selector: Cell, labels: list[LabelId]) -> list[Instruction]:
        if site.kind == "switch_layer":
            return [LabelSwitch(selector, tuple(labels))]
        return super().choose(site, selector, labels)


@wrong("switch-layer-fails", "LBL-43 LBL-Q13", "answers")
class SwitchLayerFails(Lowering):
    """Looks for the branches of a switch_layer in the wrong list, and fails."""

    def jump(self, place: Place, site: Site) -> list[Instruction]:
        if site.kind == "switch_layer":
            raise Refusal("exception", "the branch is not a partial")
        return super().jump(place, site)


@wrong("return-index-is-a-bool", "LBL-47 LBL-42", ANSWER, "stack-ends-empty", blind=True)
class ReturnIndexIsABool(Lowering):
    """`ri` holds 0 or 1, so a function's third caller is returned to as its second."""

    def enter(self, place: Place, branch: Branch) -> list[Instruction]:
        code = super().enter(place, branch)
        return [replace(each, value=min(each.value, 1)) if isinstance(each, Kernel) else each for each in code]


@wrong("returns-to-first-caller", "LBL-45", ANSWER, upstream="2ab20c1b6e")
class ReturnsToFirstCaller(Lowering):
    """A function always returns to the first site that names it."""

    def jump_back(self, function: FunctionId) -> list[Instruction]:
        return [LabelGoto(self.return_labels[place]) for place in self.return_points[function][:1]]


@wrong("result-to-every-site", "LBL-44", ANSWER, upstream="01eaaed85f")
class ResultToEverySite(Lowering):
    """A function writes its result to the cells of all its return points."""

    def site(self, place: Place) -> list[Instruction]:
        code = super().site(place)
        return code[: len(code) - len(self.cells(*place))]  # Without the copies from `rv`.

    def jump_back(self, function: FunctionId) -> list[Instruction]:
        result = self.return_cells(function)
        code = [each for place in self.return_points[function] for each in copies(self.cells(*place), result)]
        return code + super().jump_back(function)


# Ids


@wrong("shares-switch-ids", "LBL-61", "exclusive-switch-ids", upstream="4dab4521c3")
class SharesSwitchIds(Lowering):
    """Lets a switch list an id that another jump uses."""

    def code(self) -> Code:
        return numbered(self.layout())


@wrong("switch-may-share-id-with-goto", "LBL-61", "exclusive-switch-ids", blind=True)
class SwitchMayShareIdWithGoto(Lowering):
    """Ids are made exclusive only if two switches list one. An id that a goto also uses is overlooked."""

    def code(self) -> Code:
        code = numbered(self.layout())
        listed = [id for each in code.instructions if isinstance(each, LabelSwitch) for id in each.ids]
        return code if len(set(listed)) == len(listed) else exclusive(code)


@wrong("count-is-highest-id", "LBL-37", "code-loads")
class CountIsHighestId(Lowering):
    """Gives the highest id as the label count."""

    def code(self) -> Code:
        code = super().code()
        return replace(code, label_count=code.label_count - 1)


@wrong("count-without-fresh-ids", "LBL-37", "code-loads", blind=True)
class CountWithoutFreshIds(Lowering):
    """The label count is taken before switch entries get their fresh ids."""

    def code(self) -> Code:
        code = numbered(self.layout())
        return replace(exclusive(code), label_count=code.label_count)


@wrong("ids-with-gaps", "LBL-37", "code-loads")
class IdsWithGaps(Lowering):
    """Reserves an id for every function, but counts only the labels of those that it lowers."""

    def code(self) -> Code:
        code = exclusive(self.layout())
        return replace(code, label_count=sum(isinstance(each, LabelSet) for each in code.instructions))


@wrong("reserves-ids", "LBL-Q16", "within-label-limit")
class ReservesIds(Lowering):
    """Reserves 256 ids for each function, which a device cannot hold."""

    def code(self) -> Code:
        code = super().code()
        return replace(code, label_count=max(code.label_count, 256 * len(self.lowered)))
