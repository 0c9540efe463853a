"""The generator's types, values, helper functions and those statements that have nothing to do with recursion."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ....oracle.programs.model import Signature, Tuple, Type, ValueId, leaves
from ...choices import Choices
from ...operation import Support
from ..builders import FunctionBuilder, ProgramBuilder
from ..features import HIGHER_ORDER_FEATURES
from .body import AFTER_CALL, AFTER_RECURSION, INT_MAX, WIDE, Body

UNARY = Signature(("int",), "int")
"""The type of the functions that are passed around."""


_RULES_OUT = {
    "max_weights": ("weight-read", "weight-assign"),
    "max_tuple_width": ("tuple",),
    "max_tuple_depth": ("tuple",),
    "max_branches": ("switch-layer",),
    "max_nesting": ("loop", "switch-layer"),
    "max_control_ops": ("loop", "switch-layer"),
}


def _ruled_out(support: Support) -> list[str]:
    """The features for which a limit of 0 leaves no room."""
    return [name for limit, names in _RULES_OUT.items() if support.cap(limit, 1) < 1 for name in names]


class BodyGenerator(ABC):
    def __init__(self, pick: Choices, on: set[str], support: Support, recurses: bool, smaller_by: int) -> None:
        """`smaller_by` is a number of statements."""
        self.pick, self.support, self.recurses = pick, support, recurses
        may_call = support.cap("max_call_sites", 1) > 0 and support.cap("max_functions", 2) > 1
        self.calls = may_call and bool(recurses or pick.stretch or pick.chance(0.5))
        """Whether there may be calls, other than those that make up an `if` or a loop."""
        self.on = on = on.difference(() if self.calls else HIGHER_ORDER_FEATURES, _ruled_out(support))
        self.program_builder = ProgramBuilder()
        self.weights = support.cap("max_weights", pick.between(1, 2)) if on & {"weight-read", "weight-assign"} else 0
        self.fuel = (
            pick.between(0, 2) + (len(on - {WIDE, "loop"}) // 3 if recurses else pick.between(2, 6)) - smaller_by
        )
        """How many more statements there may be, besides those that the recursion needs."""
        self.fuel = min(self.fuel, 2) if pick.stretch else self.fuel
        self.helpers: list[FunctionBuilder] = []
        self.loops = 0

    @abstractmethod
    def statements(self, block: Body, probability: float) -> None:
        """Add one statement after another, each with this probability, while the fuel lasts."""

    @abstractmethod
    def recurse(self, block: Body) -> None:
        """Add a recursive call to a block that has a counter."""

    @abstractmethod
    def effects_around_a_function_value(self, block: Body, weight: int, value: ValueId) -> None:
        """Assign the weight between the making of a function value and the end of its call."""

    def may_nest(self, block: Body) -> bool:
        return block.depth < self.support.cap("max_nesting", 4) and self.support.cap("max_control_ops", 1) > 0

    def may_branch(self, block: Body) -> bool:
        may_follow = not block.ifs or "if-in-a-row" in self.on
        return self.may_nest(block) and may_follow and (not block.is_branch or "nested-if" in self.on)

    # Types

    def has_tuples(self, width: int) -> bool:
        return "tuple" in self.on and self.support.cap("max_tuple_width", width) == width

    def data_type(self, *, functions: bool, nested: bool = False) -> Type:
        if "tuple" not in self.on or not self.pick.chance(0.5):
            return "int"
        width = self.support.cap("max_tuple_width", self.pick.weighted({2: 6, 1: 1, 3: 1}))
        elements: list[Type] = ["int"] * width
        if not nested and "nested-tuple" in self.on:
            elements[self.pick.below(len(elements))] = self.data_type(functions=functions, nested=True)
        elif functions and "function-in-tuple" in self.on and self.pick.chance(0.7):
            elements.insert(self.pick.below(2), UNARY)
        return Tuple(tuple(elements))

    def parameter_types(self) -> list[Type]:
        functions = "function-argument" in self.on
        wanted = 0.8 if self.on & {"tuple", "repeated-argument", "constant-argument", "nested-recursive-calls"} else 0.4
        types = [self.data_type(functions=functions) for _ in range(self.pick.chance(wanted) + self.pick.chance(0.1))]
        return [*types, UNARY] if functions and self.pick.chance(0.6) else types

    def result_type(self) -> Type:
        if "function-result" in self.on and "partial" in self.on and self.pick.chance(0.5):
            return UNARY
        return self.data_type(functions="function-result" in self.on)

    # Functions

    def block(
        self, parameters: Sequence[Type], result: Type, *, is_branch: bool = False, within: Body | None = None
    ) -> Body:
        builder, depth = self.program_builder.new(parameters, result), within.depth + 1 if within else 0
        return Body(self.pick, self.on, builder, is_branch=is_branch or bool(within), depth=depth)

    def helper(self, parameters: Sequence[Type], result: Type) -> FunctionBuilder:
        """A function that is in no cycle with its callers. It is shared with other callers where it can be."""
        fit = [each for each in self.helpers if (each.parameters, each.result) == (tuple(parameters), result)]
        if fit and self.pick.chance(0.5):
            return self.pick.among(fit)
        block = self.block(parameters, result)
        self.statements(block, 0.4)
        if len(block.pending) < 2 and self.pick.chance(0.8):
            self.kernel(block)
        self.finish(block)
        self.helpers.append(block.builder)
        return block.builder

    def finish(self, block: Body) -> None:
        """Return a result that depends on everything pending."""
        result = block.builder.result
        if len(block.pending) == 1 and block.builder.types[block.pending[0]] == result:
            block.builder.finish(block.pending[0])
            return
        places = leaves(result)
        numbers = block.drain()
        holders = [
            place for place, leaf in enumerate(places) if leaf == "int" or (leaf == UNARY and "partial" in self.on)
        ]
        shares = {place: numbers[turn :: len(holders)] for turn, place in enumerate(holders)}
        made: list[ValueId] = []

        def part(type_: Type) -> ValueId:
            if isinstance(type_, Tuple):
                return block.add("tuple", [part(element) for element in type_.elements])
            share = shares.get(len(made))
            if share and type_ == UNARY:
                value = block.closure(self.helper(["int", "int"], "int"), [block.mix(share)])
            elif share and (mixed := block.mix(share)) not in made:
                value = mixed
            elif (
                type_ == "int"
                and (same := [each for each in made if block.builder.types[each] == "int"])
                and ("repeated-result" in self.on)
            ):
                value = same[-1]
            elif type_ == "int" and block.sometimes("constant-result"):
                value = block.constant()
            else:
                value = self.make(block, type_, avoid=made)
            made.append(value)
            return value

        if len(holders) > 1 and numbers and (block.sometimes("repeated-result") or block.sometimes("constant-result")):
            shares = {holders[0]: numbers}
        block.builder.finish(part(result))

    # Values

    def has_function(self, block: Body, value: ValueId) -> bool:
        return UNARY in leaves(block.builder.types[value])

    def latest_argument(self, *, recursive: bool) -> int:
        return AFTER_CALL if recursive and "nested-recursive-calls" not in self.on else AFTER_RECURSION

    def make(self, block: Body, type_: Type, latest: int = AFTER_RECURSION, avoid: Sequence[ValueId] = ()) -> ValueId:
        if type_ == "int":
            return block.number(latest, avoid)
        if self.pick.chance(0.4) and (found := block.take(type_, latest, avoid)) is not None:
            return found
        if isinstance(type_, Tuple):
            elements: list[ValueId] = []
            for element in type_.elements:
                elements.append(self.make(block, element, latest, elements))
            return block.add("tuple", elements)
        if not block.sometimes("partial", 0.8):
            return block.closure(self.helper(["int"], "int"))
        if self.pick.chance(0.2):
            choices = [block.closure(self.helper(["int"], "int")) for _ in range(2)]
            return block.add("switch", [block.condition(latest), *choices])
        bound: list[Type] = ["int", self.pick.among(("int", UNARY)) if "function-argument" in self.on else "int"]
        bound = bound[: 1 + self.pick.chance(0.4 if self.fuel > -2 else 0)]
        self.fuel -= len(bound) - 1
        callee, args = self.helper([*bound, "int"], "int"), self.arguments(block, bound, latest=latest)
        if len(args) > 1 and self.pick.chance(0.3):
            return block.add("partial", [block.closure(callee, args[:1]), *args[1:]])
        return block.closure(callee, args)

    def arguments(
        self,
        block: Body,
        types: Sequence[Type],
        first: Sequence[ValueId] = (),
        latest: int = AFTER_RECURSION,
        avoid: Sequence[ValueId] = (),
    ) -> list[ValueId]:
        """`first`, and then a value of each type. Those of `avoid` are other arguments of the same call."""
        args = list(first)
        for type_ in types:
            same = [arg for arg in (*avoid, *args) if block.builder.types[arg] == type_]
            if same and block.sometimes("repeated-argument"):
                args.append(self.pick.among(same))
            elif type_ == "int" and block.sometimes("constant-argument"):
                args.append(block.constant())
            else:
                args.append(self.make(block, type_, latest, [*avoid, *args]))
        return args

    # Statements

    def kernel(self, block: Body) -> None:
        first = block.number()
        if block.sometimes(WIDE, 0.2):  # A product of two large values, which no float holds exactly.
            large = block.add("add", [first, block.constant(INT_MAX // 4, INT_MAX // 2)])
            block.offer(block.add("mul", [large, block.add("add", [large, block.constant(1, 1)])]))
            return
        second = block.constant(2) if self.pick.chance(0.5) else block.number(avoid=[first])
        block.offer(block.add(self.pick.among(("add", "sub", "mul")), [first, second]))

    def call_helper(self, block: Body) -> None:
        callee = self.helper(["int", *self.parameter_types()], self.result_type())
        args = self.arguments(block, callee.parameters)
        block.offer(block.add("call", [block.closure(callee), *args]))

    def shared_branches(self, block: Body, result: Type) -> tuple[list[ValueId], list[ValueId]]:
        """Helpers as they are, with no block between, and the arguments that the call gives to whichever is chosen.

        Most often it is one helper twice, with different bound arguments.
        """
        given: list[Type] = ["int", *self.parameter_types()] if self.pick.chance(0.6) else []
        binds = not given or self.pick.chance(0.75)
        parameters: list[Type] = ["int", *given] if binds else given
        first = self.helper(parameters, result)
        second = first if binds and self.pick.chance(0.7) else self.helper(parameters, result)
        bound = [one := block.number(), block.number(avoid=[one])] if binds else []
        branches = [block.closure(first, bound[:1]), block.closure(second, bound[1:])]
        return branches, self.arguments(block, given, avoid=bound)

    def shared_layer(self, block: Body, index: ValueId, count: int) -> None:
        """A layer of helpers as they are, or of one or two helpers that each branch binds to an argument of its own."""
        more = self.parameter_types()
        if self.pick.chance(0.5):
            helpers = [self.helper(["int", "int", *more], "int") for _ in range(1 + self.pick.chance(0.3))]
            branches = [block.closure(self.pick.among(helpers), [bound]) for bound in block.distinct(count)]
        else:
            branches = [block.closure(self.helper(["int", *more], "int")) for _ in range(count)]
        args = self.arguments(block, more, [index if self.pick.chance(0.25) else block.number()])
        block.offer(block.add("call", [block.add("switch_layer", [index, *branches]), *args]))

    def select(self, block: Body) -> None:
        first = block.number()
        block.offer(block.add("switch", [block.condition(), first, block.number(avoid=[first])]))

    def load(self, block: Body) -> None:
        block.offer(block.add("load", value=self.pick.below(self.weights)))

    def assign(self, block: Body) -> None:
        weight, value = self.pick.below(self.weights), block.number()
        if block.sometimes("weight-read", 0.8):
            old = block.add("load", value=weight)
            value = block.mix([value, old])
            if self.pick.chance(0.4):
                block.offer(old)
        is_higher_order = not self.on.isdisjoint(HIGHER_ORDER_FEATURES)
        if self.calls and block.sometimes("weight-read", 0.3 if is_higher_order else 0.06):
            self.effects_around_a_function_value(block, weight, value)
        elif "weight-read" in self.on and block.sometimes("select", 0.4):
            self.racing_effects(block, weight, value)
        elif self.calls and block.sometimes("weight-read", 0.25):
            self.assign_in_callee(block, weight, value)
        elif self.calls and self.pick.chance(0.25):
            self.assign_after_call(block, weight, value)
        else:
            block.add("assign", [value], weight)

    def racing_effects(self, block: Body, weight: int, value: ValueId) -> None:
        """Two effects on one weight. Selects cut the second off, so that no data edge makes it wait for the first."""
        condition, other = block.condition(), block.number(avoid=[value])
        first, second = self.pick.among((("assign", "load"), ("assign", "assign"), ("load", "assign")))
        if first == "assign":
            block.add("assign", [value], weight)
        else:
            value = block.mix([block.add("switch", [condition, value, other]), block.add("load", value=weight)])
            block.keep(value)
        chosen = block.add("switch", [condition, other, value])
        later = block.add("load", value=weight) if second == "load" else block.add("assign", [block.constant()], weight)
        block.keep(block.add("switch", [condition, later, chosen]))

    def assign_in_callee(self, block: Body, weight: int, value: ValueId) -> None:
        """The callee's result does not depend on its assign, and the caller loads the weight at once."""
        setter = self.program_builder.new(["int"])
        late = 0
        if "select" in self.on:  # Each select is another actor, which the return may overtake.
            condition = setter.add("less", [0, setter.add("constant", value=7)])
            for _ in range(self.pick.between(2, 4)):
                late = setter.add("switch", [condition, late, 0])
        setter.add("assign", [late], weight)
        setter.finish(0)
        block.offer(block.add("call", [block.closure(setter), value]))
        block.keep(block.add("load", value=weight))

    def assign_after_call(self, block: Body, weight: int, value: ValueId) -> None:
        """A function returns the result of a call. That is no tail call, since an assign follows it."""
        wrapper = self.program_builder.new(["int"])
        wrapper.finish(wrapper.add("call", [wrapper.closure(self.helper(["int"], "int")), 0]))
        wrapper.add("assign", [self.pick.among((0, wrapper.output))], weight)
        block.offer(block.add("call", [block.closure(wrapper), value]))
        if "weight-read" in self.on:
            block.keep(block.add("load", value=weight))

    def choose_function(self, block: Body) -> None:
        """Call a function that returns one of two functions."""
        chooser = self.block(["int"], UNARY)
        branches = []
        for _ in range(2):
            branch = self.program_builder.new([], UNARY)
            branch.finish(branch.closure(self.helper(["int"], "int")))
            branches.append(chooser.closure(branch))
        chooser.builder.finish(chooser.add("call", [chooser.add("switch", [chooser.condition(), *branches])]))
        block.offer(block.add("call", [block.closure(chooser.builder), block.number()]))
