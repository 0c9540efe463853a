"""The structured form: it means what its program means, and programs fit what an adapter declares."""

import random
import statistics
from collections import Counter
from itertools import islice

import msgspec
import pytest

from anfcheck.conformance.reports.pictures import blocks as picture
from anfcheck.oracle.data import Invalid
from anfcheck.oracle.programs.structured import StructuredRequest
from anfcheck.oracle.runtime.model import RunRequest
from anfcheck.oracle.runtime.run import run_structured
from anfcheck.strategies.operation import Support
from anfcheck.strategies.programs.samples import sample
from anfcheck.strategies.runtime import structured
from anfcheck.strategies.runtime.families import PROGRAMS, STRUCTURED
from anfcheck.strategies.runtime.parser import parse_request
from anfcheck.strategies.runtime.validate import expected
from support import CHECKOUT, cases
from variants.legal.runtime_blocks import blocks


@pytest.fixture(scope="module")
def generated():
    return cases(STRUCTURED, 150)


def check_scopes(block, visible, defined):
    """PRG-14."""

    def define(values):
        for value in values:
            assert value.id not in defined
            defined[value.id] = visible[value.id] = value.type

    visible = dict(visible)
    define(block.parameters)
    for each in block.instructions:
        args, results = [visible[arg] for arg in each.args], [value.type for value in each.results]
        given = [check_scopes(inner, visible, defined) for inner in each.blocks]
        if each.op == "while":
            assert args == results and given == [["bool"], results]
            assert all([value.type for value in inner.parameters] == results for inner in each.blocks)
            assert not any(inner.blocks or inner.op in ("call", "assign") for inner in each.blocks[0].instructions)
        else:
            assert all(types == results for types in given)
        define(each.results)
    return [visible[result] for result in block.results]


def check(case):
    request = structured.to_request(case)
    for function in request.functions:
        check_scopes(function, {}, {})
    answers = [(each.values, each.weights) for each in expected(case).answers]
    for run in (run_structured, blocks):
        assert [(step.values, step.weights) for step in run(request).steps] == answers, STRUCTURED.show(case)


def test_generated_programs_mean_the_same_in_both_forms(generated):
    for case in generated:
        check(case)


def test_so_do_the_shapes_that_only_shrinking_makes(generated):
    pick, checked = random.Random(0), 0
    for case in sorted(generated, key=STRUCTURED.size)[20:100:8]:
        for _ in range(3):
            candidates = list(islice(STRUCTURED.smaller(case), 60))
            for case in filter(STRUCTURED.valid, pick.sample(candidates, min(8, len(candidates)))):
                check(case)
                checked += 1
    assert checked > 100


def test_programs_have_every_feature_and_trait(generated):
    seen = Counter(name for case in generated for name in STRUCTURED.features(case))
    assert [name for name in (*structured.FEATURES, *structured.TRAITS) if seen[name] < 0.05 * len(generated)] == []
    assert any(not structured.to_request(case).functions[0].parameters for case in generated)
    assert any(len(set(case.steps)) < len(case.steps) for case in generated)


def ops(case):
    return [
        [each.op for each in function.walk() if each.blocks or each.op == "call"]
        for function in structured.to_request(case).functions
    ]


def test_only_real_calls_stay_calls():
    loop = "def f(n, x):\n while 0 < n:\n  n, x = n - 1, x * 3\n return x\n"
    assert ops(parse_request(f"{loop}def main(n): return f(n, 1)\nmain(2)")) == [["while"]]
    assert ops(parse_request(f"{loop}def main(n): return f(n, f(n, 1))\nmain(2)")) == [["call", "call"], ["while"]]
    assert ops(RunRequest(sample("fibonacci"))) == [["call"], ["if", "call", "call"]]
    for name in ("layers", "tuples", "weights", "mutual", "loop"):
        check(RunRequest(sample(name)))


def test_a_value_that_a_loop_does_not_change_is_used_from_outside():
    case = parse_request("def main(n, x, k):\n while 0 < n:\n  n, x = n - 1, x * k\n return x + k\nmain(2, 1, 5)")
    loop = structured.to_request(case).functions[0].instructions[0]
    assert loop.args == (0, 1) and any(2 in each.args for each in loop.blocks[1].instructions)


@pytest.mark.parametrize(
    ("case", "cause"),
    [(RunRequest(sample("closures")), "no functions as values"), (RunRequest(sample("total"), trace=True), "no trace")],
)
def test_what_has_no_structured_form_is_invalid(case, cause):
    with pytest.raises(Invalid, match=cause):
        STRUCTURED.validate(case)


@pytest.mark.parametrize("family", [PROGRAMS, STRUCTURED], ids=lambda family: family.id)
@pytest.mark.parametrize("limit", ["max_recursive_calls", "max_call_sites"])
def test_programs_without_recursion_or_calls_are_rich(family, limit):
    made = cases(family, 40, support=Support(tuple(family.operation.features), {limit: 0}))
    reached = [family.operation.measure(*family.requests(case)) for case in made]
    assert {(each[limit], each["max_recursive_calls"]) for each in reached} == {(0, 0)}
    assert statistics.mean(each["max_control_ops"] for each in reached) > 2
    assert sum(each["max_nesting"] > 1 for each in reached) > 10
    assert sum(each["max_trips"] > 0 for each in reached) > 10


def test_the_rules_page_shows_one_program_twice_and_lists_every_feature():
    page = (CHECKOUT / "docs/rules/programs.md").read_text()
    source, sent = (page.split(f"```{language}\n")[1].split("\n```")[0] for language in ("python", "json"))
    assert structured.to_request(parse_request(source)) == msgspec.json.decode(sent, type=StructuredRequest)
    listed = structured.FEATURES | structured.TRAITS
    assert [name for name, meaning in listed.items() if f"| `{name}` | {meaning} |" not in page] == []


def test_the_picture_has_a_line_for_each_instruction(generated):
    request = next(each for each in map(structured.to_request, generated) if 10 < len([*each.functions[0].walk()]) < 30)
    drawn = str(picture.paint(request))
    assert all(f"%{each.results[-1].id} = " in drawn for each in request.functions[0].walk())


def test_a_function_that_is_its_own_branch_counts_as_the_recursion_that_is_sent():
    case = parse_request("def f(n): return f(n) if n < n else n\ndef main(n): return f(n)\nmain(0)")
    request = structured.to_request(case)
    assert len(request.functions) == 2
    limits = {"max_functions": 1, "max_call_sites": 0, "max_recursive_calls": 0}
    assert STRUCTURED.beyond(case, Support(tuple(structured.FEATURES), limits)) == sorted(limits)
