"""Release 0.2 stored and showed programs with blocks as programs with functions. They send what they sent then."""

import json

import msgspec
import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats import programs
from anfcheck.conformance.formats.cases import FORMAT, StoredCase, restore, store, upgraded
from anfcheck.conformance.formats.reading import read, read_all
from anfcheck.conformance.formats.stored import decode
from anfcheck.oracle.programs.structured import StructuredRequest
from anfcheck.strategies.blocks.validate import run_of
from anfcheck.strategies.operation import Support
from anfcheck.strategies.runtime.families import STRUCTURED
from anfcheck.strategies.runtime.validate import expected
from support import CHECKOUT

STORED = CHECKOUT / "tests" / "stored" / "1" / "blocks"
REPROS = sorted(STORED.glob("*.json"))
ONLY_BLOCKS = {"run_structured": Support()}


def sent(lines):
    """The requests of a file of protocol lines, which begins with the greeting."""
    calls = map(json.loads, lines.read_text().splitlines()[1:])
    return [msgspec.convert(call["request"], StructuredRequest) for call in calls]


@pytest.mark.parametrize("path", REPROS, ids=lambda path: path.stem)
def test_a_repro_sends_the_same_request(path):
    repro = read(path)
    assert [repro.case] == sent(path.with_suffix(".jsonl"))
    assert repro.outcome[0].steps[0].values != run_of(repro.case).expected[0].values
    anew = decode(msgspec.json.encode(store(STRUCTURED, repro.case)), StoredCase)
    assert (anew.format, restore(anew).case) == (FORMAT, repro.case)


@pytest.mark.parametrize("path", REPROS, ids=lambda path: path.stem)
def test_its_notation_still_reads_as_one_function(path):
    typed = read(path.with_suffix(".txt")).fitted(ONLY_BLOCKS)
    assert typed.family is STRUCTURED and len(typed.case.functions) == 1
    assert run_of(typed.case).expected == run_of(read(path).case).expected


def test_the_cases_that_a_repro_needs_earlier_are_migrated_too():
    stored = json.loads(REPROS[0].read_text())
    stored["failure"]["earlier"] = [{"family": stored["family"], "case": stored["case"], "times": 2}]
    repro = restore(msgspec.convert(stored, StoredCase))
    assert [(one.case, one.times) for one in repro.failure.earlier] == [(repro.case, 2)]


def test_vectors_go_with_their_requests_and_recorded_replies():
    vectors = [artefact for _, artefact in read_all([STORED / "vectors" / "runtime.structured.json"], recorded=True)]
    assert [one.case for one in vectors] == sent(STORED / "vectors" / "runtime.structured.requests.jsonl")
    for one in vectors:
        assert [step.values for step in one.outcome[0].steps] == [each.values for each in run_of(one.case).expected]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"schedule": [1]}, "has no schedule"), ({"later_input": []}, "did you mean `later_inputs`")],
)
def test_what_was_refused_then_is_refused_now(change, message):
    stored = json.loads(REPROS[0].read_text())
    stored["case"] |= change
    with pytest.raises(NoVerdict, match=message):
        upgraded(msgspec.convert(stored, StoredCase))


def test_typed_notation_with_positional_axes_and_the_subset_of_release_0_1():
    tensors = programs.parse("""
        def reverse(a: Tensor[2, 2], n) -> Tensor[2, 2]: return concat(0, slice(a, 0, 0, 1, n), slice(a, 0, 0, 1))
        def main(a: Tensor[4], n) -> Tensor[2, 2]:
            return update(transpose(reverse(reshape(a, (2, 2)), n), (1, 0)), tensor([[9], [8]]), 1, 1)
        main(tensor([1, 2, 3, 4]), 1)
    """)
    assert run_of(tensors.fitted(ONLY_BLOCKS).case).expected[0].values == (3, 9, 4, 8)
    first = programs.parse("""
        w = 2
        def f(n, k: Callable[[int], int]) -> tuple[int, bool]: return (k(load(w)), n < 1)
        def g(n, x): return n - x
        def main(n): return [g, g][n](f(n, partial(g, 7))[0], assign(w, n))
        main(1)
    """)
    assert expected(first.case).answers[0].values == (4,)
