"""Random programs that end by construction.

A recursive program has a group of recursive functions, each with a counter as its first parameter. They call one
another only where the counter is positive, and only with a smaller one. Everything else is called from them or from the
root, and calls nothing that is still being generated. Any other program is a root with `if`s, loops and perhaps calls.
"""

from collections.abc import Callable
from functools import partial

from ....oracle.programs.model import Type, ValueId
from ...choices import Choices
from ...operation import Support
from ..builders import FunctionBuilder
from ..dimensions import DEPTH, LIVE_VALUES, MAGNITUDE, NODES, PASSED_INTS, TRIPS
from .body import INT_MAX, Body
from .closures import recursive_closure
from .effects import around_a_function_value
from .loops import loop
from .rewriting import Runs
from .statements import UNARY, BodyGenerator
from .stretches import STATEMENTS

MAX_FAN_OUT = 3
MAX_COUNTER = {0: 4, 1: 4, 2: 3}
"""By the number of recursive calls that one activation makes; 2 for any more. This keeps runs to a few dozen calls."""
ORDINARY_DEPTH = 12
"""Now and then, a short program with one recursive call for each activation goes down as far as this."""


class Generator(BodyGenerator):
    def __init__(self, pick: Choices, on: set[str], support: Support, recurses: bool, smaller_by: int = 0) -> None:
        super().__init__(pick, on, support, recurses, smaller_by)
        self.group: list[FunctionBuilder] = []
        self.uncalled: list[FunctionBuilder] = []
        self.fan_out = 0
        self.stretch = next((each for each in STATEMENTS if pick.stretched(each)), None)
        """The dimension whose large statement has yet to be placed."""

    def runs(self, steps: int) -> Runs:
        """No first input grows from one step to the next, so no later step is longer than the first."""
        pick = self.pick
        count = max(1, self.support.cap("max_parameters", pick.between(1, 2 if self.recurses else 3)))
        root = self.block(["int"] * count, "int")
        if pick.stretch and steps > 1 and self.on >= {"weight-read", "weight-assign"}:  # Each step leaves a mark.
            root.keep(root.add("assign", [root.fold([root.add("load"), 0, root.constant()])]))
        counter = self.recursive_root(root) if self.recurses else self.plain_root(root)
        inputs = [(counter, *self.numbers(count - 1))]
        while len(inputs) < steps:
            lower = counter - pick.below(min(counter, 2 if self.recurses else 9) + 1)
            others = self.numbers(len(inputs[0]) - 1) if pick.chance(0.6) else inputs[0][1:]
            inputs.append(inputs[-1] if pick.chance(0.25) else (lower, *others))
        return Runs(self.program_builder.program(inputs[0], self.numbers(self.weights)), tuple(inputs[1:]))

    def numbers(self, count: int) -> tuple[int, ...]:
        """Inputs or weights. They are drawn as a series, which takes few draws."""
        if not count:
            return ()
        pick, largest = self.pick, max(0, self.support.cap(MAGNITUDE.limit, INT_MAX))
        start, stride = pick.between(5, 60), pick.between(7, 22)
        numbers = [min(largest, 5 + (start + stride * position) % 59) for position in range(count)]
        if pick.chance(0.25):
            numbers[pick.below(count)] = pick.among((1, -1)) * pick.size(0, largest)
        return tuple(numbers)

    def plain_root(self, root: Body) -> int:
        """Statements, and as the result some values just as they are. Gives the first input."""
        pick, types = self.pick, root.builder.types
        self.statements(root, 0.6)
        self.place_stretch(root)
        if "loop" in self.on and not self.loops:
            loop(self, root)
        self.statements(root, 1)
        if self.has_tuples(4) and pick.chance(0.7):
            data = [each for each in root.values if types[each] == "int"]
            results = [pick.recent(data) for _ in range(pick.between(1, 3))]
            results = results if "repeated-result" in self.on else list(dict.fromkeys(results))
            root.pending = [value for value in root.pending if value not in results]
            if (numbers := root.drain()) or root.sometimes("constant-result"):
                results.append(root.mix(numbers) if numbers else root.constant())
            root.builder.finish(root.add("tuple", results))
        else:
            self.finish(root)
        return min(pick.between(0, 40), max(0, self.support.cap(MAGNITUDE.limit, INT_MAX)))

    def recursive_root(self, root: Body) -> int:
        """The group, and a root that calls it. Gives the first input, which is the counter."""
        pick, depth = self.pick, self.pick.stretched(DEPTH)
        root.builder.result = self.data_type(functions=False)
        members = pick.weighted({2: 3, 3: 1}) if "mutual-recursion" in self.on else 1
        bare = members == 1 and pick.chance(0.13) and not depth
        self.group = [
            self.program_builder.new(["int"] * 3 if bare else ["int", *self.parameter_types()], self.result_type())
            for _ in range(members)
        ]
        fan_out = 0
        for position, member in enumerate(self.group):
            self.uncalled, self.fan_out = [self.group[(position + 1) % members]], 0
            self.recursive_function(member, bare=bare)
            fan_out = max(fan_out, self.fan_out)
        self.place_stretch(root)
        self.statements(root, 0.4)
        calls = 2 if pick.chance(0.15) and not pick.stretch else 1
        for callee in (self.group[0], self.group[-1])[:calls]:
            root.pending = [value for value in root.pending if value != 0]
            root.keep(self.call(root, callee, self.arguments(root, callee.parameters[1:], [0])))
        if self.may_branch(root) and (root.sometimes("if-in-a-row") or pick.chance(0.08)):
            self.if_(root)
        if "loop" in self.on and not self.loops:
            loop(self, root)
        self.statements(root, 0.9)
        self.finish(root)
        if pick.stretch:
            return (depth - 1) * members if depth else 2
        deepest = MAX_COUNTER.get(fan_out + calls - 1, 2) + (members > 1 and fan_out < 2)
        counter = pick.between(2 + (members > 1 and deepest > 2), deepest) if pick.chance(0.94) else pick.below(2)
        if fan_out + calls <= 2 and self.program_builder.node_count() <= 60 and pick.chance(0.08):
            counter = pick.size(deepest, ORDINARY_DEPTH)
        return min(counter, self.support.cap(DEPTH.limit, counter + 1) - 1)

    def place_stretch(self, block: Body) -> None:
        dimension, self.stretch = self.stretch, None
        if dimension:
            STATEMENTS[dimension](self, block, self.pick.stretched(dimension))

    def call(self, block: Body, callee: FunctionBuilder, args: list[ValueId], *, recursive: bool = False) -> ValueId:
        """At times straight through a partial, as in `partial(f, a)(b)`."""
        bound = self.pick.between(1, len(args)) if self.pick.chance(0.4 if "partial" in self.on else 0.15) else 0
        function = block.closure(callee, args[:bound])
        if 0 < bound < len(args) and block.sometimes("partial"):
            function, bound = block.add("partial", [function, args[bound]]), bound + 1
        return block.add("call", [function, *args[bound:]], recursive=recursive)

    # Functions

    def recursive_function(self, builder: FunctionBuilder, *, bare: bool = False) -> None:
        """`if n < 1: ... else: ...`, now and then amid statements. A bare function is a branch of its own switch."""
        block = Body(self.pick, self.on, builder)
        block.ifs = 1
        self.statements(block, 0.2)
        flipped = self.pick.chance(0.2)
        bound = block.constant(0, 0) if flipped else block.constant(1, 1)
        condition = block.add("less", [bound, 0] if flipped else [0, bound])
        tail = not (bare or self.pick.chance(0.2))
        if bare:
            fewer = block.add("sub", [0, block.constant(1, 1)])
            args = self.pick.among(([fewer, 2, 1], [fewer, 2, 0], [fewer, 0, 1]))
            step = block.closure(builder, args)
            block.pending = list(dict.fromkeys([*block.pending, 1, 2]))
        else:
            step = self.branch(block, builder.result, counter=0, everything=tail)
        base = self.branch(block, builder.result)
        chosen = block.add("switch", [condition, *([step, base] if flipped else [base, step])])
        result = block.add("call", [chosen], recursive=True)
        if tail:
            builder.finish(result)
            if block.sometimes("weight-assign", 0.25):  # So the call is no tail call, although it gives the result.
                block.add("assign", [0], self.pick.below(self.weights))
        else:
            block.keep(result)
            self.statements(block, 0.5)
            self.finish(block)

    def branch(self, outer: Body, result: Type, counter: ValueId | None = None, *, everything: bool = False) -> ValueId:
        """A new function, under a partial that binds the values it uses. Given a counter, it recurses."""
        if counter is None and result == "int" and outer.sometimes("constant-result", 0.6):
            constant = self.program_builder.new([])
            constant.finish(constant.add("constant", value=self.pick.between(1, 9)))
            return outer.closure(constant)
        latest = self.latest_argument(recursive=outer.counter is not None)
        if (
            everything
            and "function-argument" not in self.on
            and any(self.has_function(outer, v) for v in outer.pending)
        ):
            outer.pending = outer.drain()
        fit = [
            value
            for value in (outer.pending if everything else outer.values)
            if outer.lateness[value] <= latest
            and ("function-argument" in self.on or not self.has_function(outer, value))
        ]
        first = outer.number(latest) if counter is None else counter
        bound = list(dict.fromkeys([first, *(fit if everything else self.pick.some(fit[-3:], 0.5))]))
        if everything:
            outer.pending = []
        inner = self.block([outer.builder.types[value] for value in bound], result, within=outer)
        if counter is None:
            self.statements(inner, 0.25)
            if inner.sometimes("weight-assign", 0.15 if self.recurses else 0.4):
                self.assign(inner)
        else:
            inner.counter = 0
            self.recursion(inner)
        self.finish(inner)
        return outer.closure(inner.builder, bound)

    # Statements

    def statements(self, block: Body, probability: float) -> None:
        while self.fuel > 0 and self.pick.chance(probability if self.recurses else max(probability, 0.5)):
            self.fuel -= 1
            on, may_nest = self.on, self.may_nest(block)
            kinds: dict[Callable[[Body], None], int] = {
                self.kernel: 2,
                self.call_helper: self.calls * (2 if self.recurses else 5),
                self.if_: self.may_branch(block) * (8 if on & {"nested-if", "if-in-a-row"} else 2),
                self.layer: 8 * ("switch-layer" in on and may_nest),
                self.select: ("select" in on) * (8 if self.recurses else 3),
                partial(loop, self): 8 * ("loop" in on and may_nest),
                self.inner_recursion: self.recurses,
                partial(recursive_closure, self): self.recurses * (6 if "partial" in on else 1),
                self.load: ("weight-read" in on) * (8 if self.recurses else 3),
                self.assign: 6 * ("weight-assign" in on),
                self.choose_function: 6 * ("function-result" in on),
            }
            self.pick.weighted(kinds)(block)

    def effects_around_a_function_value(self, block: Body, weight: int, value: ValueId) -> None:
        around_a_function_value(self, block, weight, value)

    def if_(self, block: Body, counter: ValueId | None = None) -> None:
        """With a counter, one branch recurses, and perhaps both."""
        block.ifs += 1
        condition = block.condition(self.latest_argument(recursive=counter is not None))
        result = self.data_type(functions=False)
        if counter is None and self.calls and self.pick.chance(0.5 if self.recurses else 0.2):
            branches, args = self.shared_branches(block, result)
        else:
            before, args = self.fan_out, []
            branches = [self.branch(block, result, counter)]
            after, self.fan_out = self.fan_out, before
            branches.insert(self.pick.below(2), self.branch(block, result, counter if self.pick.chance(0.6) else None))
            self.fan_out = max(self.fan_out, after)
        chosen = block.add("switch", [condition, *branches])
        block.offer(made := block.add("call", [chosen, *args], recursive=counter is not None))
        if not self.recurses:
            block.unpack(made)
        elif counter is None and block.ifs == 1 and self.may_branch(block):
            self.if_(block)

    def layer(self, block: Body, counter: ValueId | None = None) -> None:
        """With a counter, the first branch recurses. The index may be read again: as a number, or by a wider layer."""
        count = self.support.cap("max_branches", self.pick.weighted({2: 6, 3: 4, 1: 2, 4: 2, 5: 1, 6: 1, 9: 1}))
        latest = self.latest_argument(recursive=counter is not None)
        index = block.selector(count, latest)
        if self.pick.chance(0.6):
            index = block.add("sub", [index, block.constant(1, count)])
        if counter is None and self.calls and self.pick.chance(0.7 if self.recurses else 0.4):
            self.shared_layer(block, index, count)
        else:
            branches = [self.branch(block, "int", None if position else counter) for position in range(count)]
            block.offer(
                block.add("call", [block.add("switch_layer", [index, *branches])], recursive=counter is not None)
            )
        if self.pick.chance(0.3):
            block.keep(index)
        if self.calls and self.pick.chance(0.2):
            self.shared_layer(block, index, self.support.cap("max_branches", count + self.pick.below(2)))

    def inner_recursion(self, block: Body) -> None:
        """Call a recursive function of its own, at most two deep."""
        outer = self.group, self.uncalled, self.fan_out, self.stretch
        callee = self.program_builder.new(["int"], "int")
        self.group, self.uncalled, self.fan_out, self.stretch = [callee], [callee], MAX_FAN_OUT - 1, None
        self.recursive_function(callee)
        self.group, self.uncalled, self.fan_out, self.stretch = outer
        block.offer(block.add("call", [block.closure(callee), block.add("mod", [block.number()], 3)]))

    # Recursion

    def recursion(self, block: Body) -> None:
        """Statements with one recursive call or more among them."""
        self.statements(block, 0.45)
        assigns = self.pick.among(("before", "after", "before", "both")) if "weight-assign" in self.on else ""
        if assigns in ("before", "both"):
            self.assign(block)
        aside = block.add("add", [block.add("mul", [0, 0]), block.number()]) if self.pick.chance(0.25) else None
        is_cheap = self.stretch not in (None, NODES, PASSED_INTS, TRIPS) and block.depth == 1 and not self.fan_out
        # Where it runs, the large part is in every activation.
        is_here = is_cheap and self.pick.chance(0.9 if self.stretch is LIVE_VALUES else 0.4)
        spans_the_call = is_here and self.stretch is LIVE_VALUES
        if is_here:
            self.place_stretch(block)
        if not spans_the_call:
            self.recurse(block)
        if aside is not None:  # It is made before the call, does not feed it, and is used after it.
            block.keep(aside)
        if assigns in ("after", "both"):
            self.assign(block)
        if self.may_branch(block) and block.sometimes("branch-on-result", 0.6):
            self.if_(block)
        self.statements(block, 0.55)
        while self.fan_out < MAX_FAN_OUT and block.sometimes("several-recursive-calls", 0.85 / self.fan_out**2):
            self.recurse(block)
            self.statements(block, 0.4)
        if not block.sometimes("loop", 0.2) and 0 not in block.pending:
            block.pending.append(0)

    def recurse(self, block: Body) -> None:
        may_end = self.fuel > 0 and not self.pick.stretched(DEPTH)  # Under a choice, the recursion may end early.
        if may_end and self.may_branch(block) and self.pick.chance(0.35):
            self.fuel -= 1
            return self.if_(block, block.counter)
        if may_end and self.may_nest(block) and block.sometimes("switch-layer", 0.3):
            self.fuel -= 1
            return self.layer(block, block.counter)
        self.fan_out += 1
        callee = self.uncalled.pop() if self.uncalled else self.pick.among(self.group)
        fewer = block.add("sub", [0, block.constant(1, 2 if block.recursive_calls else 1)])
        latest = self.latest_argument(recursive=True)
        args = self.arguments(block, callee.parameters[1:], [fewer], latest)
        if (
            callee.parameters[-1] == callee.result == "int"
            and len(args) > 1
            and self.pick.chance(0.4)
            and (self.on >= {"partial", "function-argument", "mutual-recursion"})
        ):
            apply = self.block([UNARY, "int"], "int")
            apply.builder.finish(apply.mix([apply.add("call", [0, 1]), 1]))
            callee, args = apply.builder, [block.closure(callee, args[:-1]), args[-1]]
        result = self.call(block, callee, args, recursive=True)
        block.values.append(result)
        if not block.sometimes("unused-result", 0.15):
            block.pending.append(result)
        return None
