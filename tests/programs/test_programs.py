"""The program model: meaning, validation, features, notation and ANF graphs."""

import functools
import operator
import random
import re
import statistics
import sys
from collections import Counter
from itertools import product
from typing import get_args

import msgspec
import pytest
from programs.samples import SOURCES, sample

from anfcheck.oracle.anf import model as anf
from anfcheck.oracle.data import Invalid
from anfcheck.oracle.programs.interpreter import Answer, OutOfBudget, interpret
from anfcheck.oracle.programs.kernels import arithmetic
from anfcheck.oracle.programs.model import Function, Op, Program, Step, Tuple
from anfcheck.oracle.programs.sites import site
from anfcheck.oracle.programs.typecheck import types_of
from anfcheck.strategies.anf.generate.to_module import PRIMITIVES, to_module
from anfcheck.strategies.choices import RandomChoices
from anfcheck.strategies.operation import Support
from anfcheck.strategies.programs.callgraph import call_graph
from anfcheck.strategies.programs.control import control_of
from anfcheck.strategies.programs.features import EXAMPLE, FEATURES, is_first_order, needs
from anfcheck.strategies.programs.generate.detours import with_a_detour
from anfcheck.strategies.programs.generate.programs import build_program
from anfcheck.strategies.programs.notation import function_names, show
from anfcheck.strategies.programs.parser import parse
from anfcheck.strategies.programs.shrink.moves import smaller
from anfcheck.strategies.programs.traits import features, run_traits
from anfcheck.strategies.programs.validate import validate
from support import CHECKOUT

EVERYTHING = Support(tuple(FEATURES))


def generated(count, support=EVERYTHING, seed=0, **options):
    seeds = random.Random(seed)
    return [build_program(RandomChoices(seeds.getrandbits(64)), support, **options) for _ in range(count)]


@pytest.fixture(scope="module")
def programs():
    return generated(500)


@pytest.fixture(scope="module")
def variants(programs):
    """The shrinker makes shapes that the generator never does."""
    pick = random.Random(1)
    walks = []
    for program in [each for each in programs if sum(len(f.nodes) for f in each.functions) < 50][:12]:
        for _ in range(3):
            candidates = list(smaller(program)) or [program]
            walks += pick.sample(candidates, min(8, len(candidates)))
            program = walks[-1]
    return walks


def test_known_answers():
    assert [interpret(sample("fibonacci", n)).values for n in range(7)] == [(n,) for n in (0, 1, 1, 2, 3, 5, 8)]
    assert interpret(sample("factorial", 12)).values == (479_001_600,)
    assert interpret(sample("factorial", 17)).values == (-288_522_240,)
    assert interpret(sample("weights")) == Answer((248,), (90,))
    assert validate(EXAMPLE).values == (49,)


def test_recursion_is_not_bounded_by_python_and_takes_linear_steps():
    assert validate(sample("total", 10_000), budget=14 * 10_000).values == (50_005_000,)
    assert "depth-2-live" in features(sample("total", 10_000))


def test_a_program_that_does_not_end_is_invalid():
    with pytest.raises(OutOfBudget):
        validate(parse("def f(n): return f(n)\ndef main(n): return f(n)\nmain(1)"), budget=1000)


def test_a_partial_that_doubles_is_invalid():
    source = """
        def both(g: Callable[[int], int], h: Callable[[int], int], x): return x
        def same(x): return x
        def f(n, g: Callable[[int], int]): return n if n < 1 else f(n - 1, partial(both, g, g))
        def main(n): return f(n, same)
        main(60)
    """
    with pytest.raises(OutOfBudget, match="partial"):
        validate(parse(source))


def root(*nodes, result="int"):
    return Program((Function(("int",), result, nodes, len(nodes)),), (1,))


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (Program(()), "root"),
        (Program(EXAMPLE.functions, ()), "each of the 0 inputs"),
        (Program(EXAMPLE.functions, (2**31,)), "int32"),
        (root(Step("add", (0, 1))), "earlier nodes"),
        (root(Step("add", (0, -1))), "earlier nodes"),
        (root(Step("add", (0, 0), 1)), "no such `value`"),
        (root(Step("function", (), 0)), "function"),
        (root(Step("mod", (0,), 0)), "mod"),
        (root(Step("load")), "load"),
        (root(Step("call", (0,))), r"cannot take \(int\)"),
        (root(Step("tuple")), "at least one"),
        (root(Step("less", (0, 0))), "result type"),
        (root(Step("less", (0, 0)), result="bool"), "must return an int"),
        (root(Step("tuple", (0,)), Step("item", (1,), 1)), "item"),
        (root(*(Step("tuple", (n, n)) for n in range(99)), result=Tuple(("int",))), "4,096 parts"),
        (root(*[Step("add", (0, 0))] * 70_000), "200,000"),
        (parse("def f(n): return n\ndef main(n): return [f, f][n](n)\nmain(2)"), "index 2"),
    ],
)
def test_invalid_programs_get_their_cause(program, cause):
    with pytest.raises(Invalid, match=cause):
        validate(program)


def test_damaged_programs_are_invalid_or_safe_to_judge(programs):
    pick, verdicts = random.Random(2), Counter()
    for program in programs[:300]:
        plain = msgspec.json.decode(msgspec.json.encode(program))
        node = pick.choice([node for function in plain["functions"] for node in function["nodes"]])
        field = pick.choice(["op", "args", "value"])
        node[field] = {"op": pick.choice([*OPS.values()]), "args": node["args"][::-1], "value": pick.randint(-1, 3)}[
            field
        ]
        damaged = msgspec.convert(plain, Program)
        try:
            answer = validate(damaged, 5000)
        except Invalid:
            verdicts["invalid"] += 1
        else:
            verdicts["valid"] += 1
            features(damaged)
            assert run_as_python(damaged) == answer
    assert min(verdicts["valid"], verdicts["invalid"]) > 50


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("total", []),
        ("factorial", ["constant-result"]),
        ("fibonacci", ["several-recursive-calls"]),
        ("nested", ["several-recursive-calls", "nested-recursive-calls"]),
        ("mutual", ["mutual-recursion", "constant-result"]),
        ("loop", ["loop", "constant-argument"]),
        ("layers", ["several-recursive-calls", "switch-layer", "constant-result"]),
        ("tuples", ["tuple", "nested-tuple", "constant-result"]),
        ("closures", ["function-argument", "function-result", "partial"]),
        ("weights", ["weight-read", "weight-assign"]),
    ],
)
def test_features_of_the_samples(name, expected):
    assert needs(sample(name)) == expected


def test_run_traits():
    assert [run_traits(sample("total", n)) for n in (0, 1)] == [[], ["recursion", "depth-2"]]  # An if is a call.
    assert run_traits(sample("total", 2)) == ["recursion", "depth-2", "depth-2-live"]
    assert run_traits(sample("loop")) == ["recursion", "depth-2"]


def test_generated_programs_are_valid_small_and_varied(programs):
    calls = []
    for program in programs:
        validate(program, budget=5000)
        assert msgspec.json.decode(msgspec.json.encode(program), type=Program) == program
        entered = []
        interpret(program, on_call=entered.append)
        calls.append(len(entered))
    seen = Counter(name for program in programs for name in features(program))
    assert [name for name in FEATURES if seen[name] < 0.03 * len(programs)] == []
    assert seen["depth-2-live"] > 0.8 * len(programs)
    assert statistics.quantiles(calls, n=10)[-1] < 60


def travels(program):
    """Each kind of value, with where it is handed on."""
    for function, types in zip(program.functions, types_of(program), strict=True):
        kinds = [type_ if isinstance(type_, str) else type(type_).__name__ for type_ in types]
        yield kinds[function.output], "result"
        for node in function.nodes:
            yield from ((kinds[arg], node.op) for arg in node.args[node.op != "tuple" :])
            if node.op == "call" and (callee := function.node(node.args[0])):
                yield from ((kinds[arg], f"call of a {callee.op}") for arg in node.args[1:])


def test_every_kind_of_value_is_handed_on_in_every_way(programs):
    ways = product(("int", "bool", "Tuple", "Signature"), ("result", "call", "partial", "tuple"))
    chosen = product(("int", "Tuple", "Signature"), ("switch", "call of a switch", "call of a switch_layer"))
    wanted = {*ways, *chosen, ("bool", "switch")} - {("Tuple", "switch")}  # PRG-3 forbids that one.
    seen = Counter(way for program in programs for way in set(travels(program)))
    assert [way for way in wanted if seen[way] < 0.01 * len(programs)] == []


def test_detours_keep_the_answer(programs):
    for seed, program in enumerate(programs):
        detoured = with_a_detour(RandomChoices(seed), program)
        assert detoured != program
        assert validate(detoured) == validate(program)


def test_programs_keep_to_what_is_supported():
    pick = random.Random(3)
    for seed in range(150):
        offered = tuple(name for name in FEATURES if pick.random() < 0.5)
        assert set(needs(generated(1, Support(offered), seed)[0])) <= set(offered)
    plain = generated(50, Support())
    assert not any(map(needs, plain))
    assert sum("depth-2-live" in features(program) for program in plain) > 40


def test_first_order_programs_have_only_sites():
    for program in generated(200, first_order=True):
        assert is_first_order(program)
        for function in program.functions:
            assert all(site(function, value) for value, node in function.numbered() if node.op == "call")


def test_mixing_up_two_activations_changes_the_answer(programs):
    def swap_once(stack):
        if not swapped:
            for outer in stack[:-2]:
                inner = stack[-2]
                if (outer.function, len(outer.values)) == (inner.function, len(inner.values)) and is_step(inner):
                    outer.values[:], inner.values[:] = inner.values[:], outer.values[:]
                    swapped.append(True)
                    return

    def is_step(activation):
        function = program.functions[activation.function]
        return len(activation.values) != function.output

    changed = []
    for program in programs:
        swapped = []
        answer = interpret(program, on_call=swap_once)
        if swapped:
            changed.append(answer != interpret(program))
    assert len(changed) > 400
    assert statistics.mean(changed) > 0.8


class Int32(int):
    def __add__(self, other):
        return Int32((int(self) + int(other) + 2**31) % 2**32 - 2**31)

    def __sub__(self, other):
        return self + -int(other)

    def __rsub__(self, other):
        return Int32(other) - self

    def __mul__(self, other):
        return Int32(0) + int(self) * int(other)

    def __mod__(self, other):
        return Int32(int(self) % other)

    __radd__, __rmul__ = __add__, __mul__


def flattened(value):
    return tuple(leaf for item in value for leaf in flattened(item)) if isinstance(value, tuple) else (value,)


def run_as_python(program):
    weights = [[Int32(value)] for value in program.weights]
    scope = {f"w{number}": weight for number, weight in enumerate(weights)} | {
        "Int32": Int32,
        "partial": functools.partial,
        "switch": lambda condition, first, second: first if condition else second,
        "load": operator.itemgetter(0),
        "assign": lambda weight, value: weight.__setitem__(0, value) or value,
    }
    definitions = [line for line in show(program).split("\n") if line.startswith(("def ", " "))]
    source = re.sub(r"(?<![\w.])-?\d+\b", r"Int32(\g<0>)", "\n".join(definitions))
    exec(f"from __future__ import annotations\n{source}", scope)
    return Answer(flattened(scope["main"](*map(Int32, program.inputs))), tuple(weight[0] for weight in weights))


def test_the_notation_is_python_with_the_same_meaning(programs, variants):
    for program in (*map(sample, SOURCES), *programs, *variants):
        assert run_as_python(program) == interpret(program), show(program)


def test_the_notation_of_fibonacci():
    assert show(sample("fibonacci")).splitlines() == [
        "def f(n):",
        "    if n < 2:",
        "        return n",
        "    return f(n - 1) + f(n - 2)",
        "def main(n):",
        "    return f(n)",
        "main(5)",
    ]
    assert function_names(sample("fibonacci")) == ["main", "f", "f.then", "f.else"]


OPS = {name: op for op, name in PRIMITIVES.items()}


def run_as_graphs(module, inputs):
    """On demand, last input first: only the edges of the graph keep its effects in order."""
    root_graph = module.graphs[0]
    weights = {node: module.nodes[node].default.value for node in root_graph.parameters[len(inputs) :]}

    def call(graph, *arguments):
        @functools.cache
        def value(at):
            node, name = module.nodes[at], module.op_name(at)
            if isinstance(node, anf.Parameter):
                return at if at in weights else arguments[module.graphs[graph].parameters.index(at)]
            if isinstance(node, anf.ValueNode):
                is_graph = isinstance(node.value, anf.GraphValue)
                return functools.partial(call, node.value.graph) if is_graph else getattr(node.value, "value", None)
            args = [value(arg) for arg in reversed(node.args)][::-1]
            return {
                None: lambda: value(node.head)(*args),
                "Partial": lambda: functools.partial(*args),
                "Switch": lambda: args[1] if args[0] else args[2],
                "switch_layer": lambda: args[1][args[0]],
                "MakeTuple": lambda: tuple(args),
                "TupleGetItem": lambda: args[0][args[1]],
                "Load": lambda: weights[args[0]],
                "Assign": lambda: weights.__setitem__(args[0], args[1]) or args[1],
                "UpdateState": lambda: None,
                "Depend": lambda: args[0],
            }.get(name, lambda: arithmetic(OPS[name], args[:1] if OPS[name] == "mod" else args, args[-1]))()

        return value(module.graphs[graph].output)

    return Answer(flattened(call(0, *inputs)), tuple(weights.values()))


def test_programs_are_anf_graphs(programs, variants, request):
    usual = sys.getrecursionlimit()
    request.addfinalizer(lambda: sys.setrecursionlimit(usual))
    sys.setrecursionlimit(20_000)  # `run_as_graphs` is recursive.
    for program in (*map(sample, SOURCES), *programs[:150], *variants[::4]):
        module = to_module(program)
        assert run_as_graphs(module, program.inputs) == interpret(program)


def test_the_rules_page_shows_one_program_twice_and_lists_every_op():
    page = (CHECKOUT / "docs/rules/programs.md").read_text()
    source, stored = (page.split(f"```{language}\n")[2].split("\n```")[0] for language in ("python", "json"))
    program = msgspec.json.decode(stored, type=Program)
    assert (show(program), validate(program).values) == (source, (10,))
    assert [op for op in get_args(Op) if f"`{op}`" not in page] == []


def test_loops_and_recursion_straight_through_a_partial_are_common(programs):
    def through_a_partial(program):
        graph = call_graph(program)
        return any(
            function.node(function.node(call).args[0]).op == "partial" and graph.is_recursive(number, call)
            for number, function in enumerate(program.functions)
            for call, found in graph.sites[number].items()
            if found
        )

    assert sum(map(through_a_partial, programs)) > 0.1 * len(programs)
    assert sum(bool(control_of(program).loops) for program in programs) > 0.3 * len(programs)
