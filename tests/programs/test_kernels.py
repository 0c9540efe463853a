"""The table of kernels: each one's meaning and type."""

import json
import re

import numpy as np
import pytest

from anfcheck.oracle.data import Invalid
from anfcheck.oracle.programs.kernels import KERNELS, kernel, kernel_type
from anfcheck.oracle.programs.model import Tensor, shape_of
from anfcheck.oracle.programs.structured import Instruction
from anfcheck.oracle.programs.values import Array
from anfcheck.strategies.blocks.parser import parse
from anfcheck.strategies.blocks.validate import run_of
from anfcheck.strategies.programs.dimensions import magnitude
from support import CHECKOUT

A = Array((2, 3), (1, 2, 3, 4, 5, 6))
COLUMN = Array((2, 1), (8, 9))

EXAMPLES = [
    ("add", 0, (), [2**31 - 1, 1], -(2**31)),
    ("sub", 0, (), [1, A], Array((2, 3), (0, -1, -2, -3, -4, -5))),
    ("mul", 0, (), [COLUMN, 2**29], Array((2, 1), (0, 2**29))),
    ("mod", 3, (), [-1], 2),
    ("less", 0, (), [-1, 0], True),
    ("equal", 0, (), [1, 0], False),
    ("select", 0, (), [False, COLUMN, Array((2, 1), (1, 2))], Array((2, 1), (1, 2))),
    ("reshape", 0, (3, 2), [A], Array((3, 2), A.elements)),
    ("reshape", 0, (), [Array((1,), (7,))], 7),
    ("transpose", 0, (1, 0), [A], Array((3, 2), (1, 4, 2, 5, 3, 6))),
    ("slice", 1, (1, 3), [A], Array((2, 2), (2, 3, 5, 6))),
    ("slice", 1, (1, 3), [A, -1], Array((2, 2), (1, 2, 4, 5))),
    ("update", 1, (2,), [A, COLUMN], Array((2, 3), (1, 2, 8, 4, 5, 9))),
    ("update", 1, (0,), [A, COLUMN, 1], Array((2, 3), (1, 8, 3, 4, 9, 6))),
    ("concat", 1, (), [COLUMN, A], Array((2, 4), (8, 1, 2, 3, 9, 4, 5, 6))),
    ("sum", 0, (), [A], 21),
    ("sum_axis", 0, (), [A], Array((3,), (5, 7, 9))),
    ("sum_axis", 0, (), [Array((2,), (3, 4))], 7),
    ("matmul", 0, (), [A, Array((3, 1), (1, 0, 2))], Array((2, 1), (7, 16))),
    ("broadcast", 0, (2, 2), [COLUMN], Array((2, 2), (8, 8, 9, 9))),
    ("broadcast", 0, (2,), [7], Array((2,), (7, 7))),
    ("reverse", 1, (), [A], Array((2, 3), (3, 2, 1, 6, 5, 4))),
    ("gather", 1, (), [A, Array((3,), (2, 0, 2))], Array((2, 3), (3, 1, 3, 6, 4, 6))),
    ("gather", 0, (), [A, 1], Array((3,), (4, 5, 6))),
]


def type_of(content):
    return Tensor(content.shape) if isinstance(content, Array) else type(content).__name__


def applied(op, value=0, dims=()):
    return Instruction(op, (0,), (), value, dims)


@pytest.mark.parametrize(("op", "value", "dims", "operands", "result"), EXAMPLES)
def test_a_kernel_gives_its_result_and_its_type(op, value, dims, operands, result):
    assert kernel(applied(op, value, dims), operands) == result
    assert kernel_type(applied(op, value, dims), list(map(type_of, operands))) == type_of(result)


def test_the_rules_page_has_a_true_example_of_each_kernel_on_tensors():
    examples = re.findall(
        r"\| `([^`]*)` is `([^`]*)` \|$", (CHECKOUT / "docs/rules/programs.md").read_text(), re.MULTILINE
    )
    shown = set()
    for expression, text in examples:
        case = parse(f"def main(a: Tensor[2, 3]):\n    return {expression}\nmain(tensor([[1, 2, 3], [4, 5, 6]]))")
        last = case.functions[0].instructions[-1]
        assert np.reshape(run_of(case).expected[0].values, shape_of(last.results[0].type)).tolist() == json.loads(text)
        shown.add(last.op)
    assert shown == {op for op, record in KERNELS.items() if record.feature not in ("", "select")}


def test_every_kernel_has_an_example():
    assert {example[0] for example in EXAMPLES} == set(KERNELS)


@pytest.mark.parametrize(
    ("node", "types"),
    [
        (applied("add"), ["int", "float"]),
        (applied("add"), [Tensor((2,)), Tensor((1,))]),
        (applied("add", 1), ["int", "int"]),
        (applied("mod", 3), ["float"]),
        (applied("matmul"), [Tensor((2, 3)), Tensor((2, 3))]),
        (applied("broadcast", 0, (3,)), [Tensor((2,))]),
        (applied("broadcast", 0, (5000,)), ["int"]),
        (applied("gather"), [Tensor((2,)), "float"]),
        (applied("concat"), [Tensor((2,)), Tensor((2,), "float")]),
        (applied("reverse", 1), [Tensor((2,))]),
        (applied("tanh"), ["float"]),
    ],
)
def test_unfit_operands_and_unknown_ops_are_refused(node, types):
    with pytest.raises(Invalid):
        kernel_type(node, types)


@pytest.mark.parametrize(
    ("node", "operands"),
    [(applied("gather"), [A, -1]), (applied("slice", 0, (0, 2)), [A, 1]), (applied("update", 1, (2,)), [A, COLUMN, 1])],
)
def test_a_position_outside_the_tensor_is_invalid(node, operands):
    with pytest.raises(Invalid, match="do not lie on an axis"):
        kernel(node, operands)


def test_the_magnitude_of_a_sum_holds_for_any_order():
    assert magnitude(applied("sum"), [Array((3,), (5, -5, 5))]) == 15
