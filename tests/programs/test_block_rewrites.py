"""The workarounds of programs with blocks change what they say, and tell faults apart."""

import pytest
from programs.typed_blocks import EVERYTHING

from anfcheck.strategies.blocks.editing import instructions
from anfcheck.strategies.blocks.notation import show
from anfcheck.strategies.blocks.parser import parse
from anfcheck.strategies.blocks.validate import run_of
from anfcheck.strategies.runtime.families import STRUCTURED
from support import cases
from variants.variant import variants

REWRITES = {rewrite.name: rewrite.apply for rewrite in STRUCTURED.rewrites}
KEEPING_THE_RESULTS = [
    name for name in REWRITES if name.startswith(("fresh", "no-constant", "guarded", "in", "unrolled"))
]


def answers(case):
    return [(answer.values, answer.weights) for answer in run_of(case).expected]


@pytest.fixture(scope="module")
def generated():
    return [parse(EVERYTHING), *sorted(cases(STRUCTURED, 120), key=STRUCTURED.size)[:90]]


@pytest.mark.parametrize("name", REWRITES)
def test_a_rewrite_applies_and_gives_valid_cases(name, generated):
    changed = 0
    for case in generated:
        if (rewritten := REWRITES[name](case)) != case:
            STRUCTURED.validate(rewritten)
            assert name not in KEEPING_THE_RESULTS or answers(rewritten) == answers(case), show(case)
            if name.removeprefix("no-") in ("update", "slice", "load", "while"):
                assert name.removeprefix("no-") not in [each.op for _, each in instructions(rewritten)]
            if (changed := changed + 1) == 5:
                break
    assert changed


def test_a_fresh_value_is_a_sum_with_an_input_that_every_function_is_handed():
    case = parse("""
        def f(a: Tensor[2], b: Tensor[1]) -> Tensor[2]:
            return update(a, b, axis=0, start=(1,))
        def main(a: Tensor[2], b: Tensor[1]):
            return f(a, b)
        main(tensor([1, 2]), tensor([3]))
    """)
    assert show(REWRITES["fresh-destination"](case)).split("\n")[1:] == [
        "def f(a: Tensor[2], b: Tensor[1], n) -> Tensor[2]:",
        "    return update(a + n, b, axis=0, start=(1,))",
        "def main(a: Tensor[2], b: Tensor[1], n):",
        "    return f(a, b, n)",
        "main(tensor([1, 2]), tensor([3]), 0)",
    ]


@pytest.mark.parametrize("results", ["a, a, a", "a * a, a * a, a * a"])
def test_copies_of_equal_values_are_not_made_alike(results):
    case = REWRITES["fresh-results"](parse(f"def main(a: Tensor[2]):\n return {results}\nmain(tensor([1, 2]))"))
    main, expressions = case.functions[0], {}
    for each in main.instructions:
        expressions[each.results[0].id] = each.op, *(expressions.get(id, id) for id in each.args)
    assert len({expressions[id] for id in main.results}) == 3


def test_only_the_assigns_within_blocks_are_taken_out():
    case = parse(
        "w = 0\ndef main(n):\n if 0 < n:\n  m = assign(w, n)\n else:\n  m = n\n return assign(w, m + m)\nmain(1)"
    )
    assert [show(REWRITES[name](case)).count("assign(") for name in ("no-inner-assign", "no-assign")] == [1, 0]


def test_scans_within_scans_are_unrolled():
    case = parse("""
        def main(a: Tensor[2, 3], n):
            rows = []
            for row in reversed(a):
                sums = []
                for x in row:
                    n = n * 2 + x
                    sums.append(n)
                rows.insert(0, sums)
            return rows, n
        main(tensor([[1, 2, 3], [4, 5, 6]]), 7)
    """)
    unrolled = REWRITES["unrolled-scans"](case)
    assert "for " not in show(unrolled) and answers(unrolled) == answers(case)


def test_a_rewrite_that_would_make_a_loop_endless_changes_nothing():
    case = parse("w = 0\ndef main(n):\n while n < 2: n = assign(w, load(w) + 1)\n return n\nmain(0)")
    assert REWRITES["no-load"](case) == case


@pytest.mark.parametrize(
    ("fault", "body", "workaround"),
    [
        ("loop-runs-at-least-once", "while n < 0: a, n = b, n + 1|return a", "guarded-loops"),
        ("first-carried-not-copied", "c = a|while n < 2: c, n = b, n + 1|return a, c", "fresh-first-carried"),
        ("repeated-output-moved", "return a, a", "fresh-results"),
        ("update-ignores-its-offset", "return update(a, tensor([9]), n, axis=0, start=(0,))", "no-update"),
        ("constant-false-is-true", "if False: a = b|return a", "no-constant-scalars"),
    ],
)
def test_the_first_rewrite_that_cures_a_fault_names_it(fault, body, workaround):
    lines = "".join(f"    {line}\n" for line in body.split("|"))
    case = parse(f"def main(n, a: Tensor[2], b: Tensor[2]):\n{lines}main(1, tensor([1, 2]), tensor([3, 4]))")
    (run,) = variants("runtime")[f"fault/runtime-{fault}"].handlers.values()

    def passes(request):
        result = run(request)
        return [(step.values, step.weights) for step in result.steps] == answers(request)

    assert not passes(case)
    assert next(name for name, rewrite in REWRITES.items() if passes(rewrite(case))) == workaround
