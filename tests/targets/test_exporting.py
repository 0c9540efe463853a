"""What exporters share. None of this needs a compiler."""

import re

import pytest
from every_op import PROGRAMS
from msgspec.structs import replace

from anfcheck.api.targets import Exporter
from anfcheck.conformance.targets.hosted.loops import counted_bounds
from anfcheck.conformance.targets.hosted.state import stateless
from anfcheck.conformance.targets.iree import export as iree
from anfcheck.conformance.targets.onnx import export as onnx
from anfcheck.conformance.targets.tvm import export as tvm
from anfcheck.oracle.runtime.run import run_structured
from anfcheck.strategies.blocks.parser import parse
from anfcheck.strategies.runtime.families import STRUCTURED
from support import cases


class Few(Exporter):
    emitters = {"add": "{0} + {1}", "reverse": "flip({args}, {value})", "reshape": "{0}.reshape({dims})"}


def written(text):
    request = parse(text)
    exporter = Few(request, main := request.functions[0])
    exporter.block(main, exporter.parameters(main))
    return exporter.lines


def test_a_table_writes_its_ops_and_refuses_any_other():
    assert written("def main(a: Tensor[2]): return reverse(a + a, axis=0)\nmain(tensor([1, 2]))") == [
        "v1 = v0 + v0",
        "v2 = flip(v1, 0)",
    ]
    with pytest.raises(NotImplementedError, match="no emitter for the op mul"):
        written("def main(n): return n * n\nmain(1)")


def test_a_feature_needs_all_its_ops():
    assert Few.features() == ("reverse",)


def test_weights_as_parameters_and_results_give_the_same_values():
    generated = [each for each in cases(STRUCTURED, 150) if each.weights and not each.gradients]
    assert len(generated) > 10
    for request in (PROGRAMS["weights"], PROGRAMS["calls"], *generated):
        weights = request.weights
        for inputs, expected in zip(request.steps, run_structured(request).steps, strict=True):
            (step,) = run_structured(replace(stateless(request), steps=((*inputs, *weights),))).steps
            assert step.values == (*expected.values, *expected.weights)
            weights = expected.weights


@pytest.mark.parametrize(
    ("test", "following", "is_counted"),
    [
        ("i < n", "i + 1, j", True),
        ("0 < i", "i - 1, j", True),
        ("i < j", "i + 1, j", True),
        ("i < j", "i + 1, j - 1", False),
        ("i < n", "i + 2, j", False),
        ("i < n", "j + 1, j + 1", False),
        ("i * i < n", "i + 1, j", False),
        ("i == n", "i + 1, j", False),
    ],
)
def test_a_loop_that_only_counts_is_recognised(test, following, is_counted):
    text = f"def main(n):\n i, j = 1, n\n while {test}:\n  i, j = {following}\n return i, j\nmain(3)"
    (main,) = parse(text).functions
    assert bool(counted_bounds(main.instructions[-1], main)) == is_counted


@pytest.mark.parametrize(
    ("text_of", "spellings"),
    [
        (onnx.model_text, onnx.SPELLINGS),
        (iree.module_text, ("host-scalars", "trip-count", "unknown-axes", "donated")),
        (tvm.module_text, ("local-functions", "unknown-axes")),
    ],
)
def test_each_spelling_changes_the_text(text_of, spellings):
    programs = PROGRAMS["tensors"], PROGRAMS["scans"]
    words = ("", *spellings)
    assert len({"".join(text_of(replace(each, spellings=(word,))) for each in programs) for word in words}) == len(
        words
    )


@pytest.mark.parametrize(("spellings", "shares"), [((), True), (("unique-names",), False)])
def test_onnx_functions_share_names_unless_these_are_to_be_unique(spellings, shares):
    main, function = onnx.model_text(replace(PROGRAMS["calls"], spellings=spellings)).split('<domain: "local"')
    in_main, in_function = (set(re.findall(r"\bv\d\w*", text)) for text in (main, function))
    assert in_function and bool(in_main & in_function) == shares
