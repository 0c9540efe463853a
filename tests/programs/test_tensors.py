"""The ops on tensors: what they give, and which of them are well typed."""

import pytest

from anfcheck.oracle.data import Invalid
from anfcheck.oracle.programs.interpreter import OutOfBudget
from anfcheck.oracle.programs.model import Function, Program, Step, Tensor
from anfcheck.strategies.programs.features import needs
from anfcheck.strategies.programs.parser import parse
from anfcheck.strategies.programs.validate import validate

A = "tensor([[1, 2, 3], [4, 5, 6]])"


def program(expression, result):
    return parse(f"def main(a: Tensor[2, 3], i) -> {result}: return {expression}\nmain({A}, 1)")


@pytest.mark.parametrize(
    ("expression", "result", "values"),
    [
        ("transpose(reshape(concat(0, a, a * 10), (2, 2, 3)), (2, 0, 1))", "Tensor[3, 2, 2]",
         (1, 4, 10, 40, 2, 5, 20, 50, 3, 6, 30, 60)),
        ("concat(1, slice(a, 1, 2, 3), a)", "Tensor[2, 4]", (3, 1, 2, 3, 6, 4, 5, 6)),
        ("slice(a, 1, 1, 2, i)", "Tensor[2, 1]", (3, 6)),
        ("(update(a, slice(a, 1, 0, 2), 1, 0, i), a)", "tuple[Tensor[2, 3], Tensor[2, 3]]",
         (1, 1, 2, 4, 4, 5, 1, 2, 3, 4, 5, 6)),
        ("(i - a) % 4", "Tensor[2, 3]", (0, 3, 2, 1, 0, 3)),
        ("sum(tensor([2147483647, 1]))", "int", (-(2**31),)),
        ("reshape(reshape(i, (1, 1)) * 7, ())", "int", (7,)),
        ("switch(False, a, a - a)", "Tensor[2, 3]", (0,) * 6),
    ],
)  # fmt: skip
def test_known_answers(expression, result, values):
    assert validate(program(expression, result)).values == values


@pytest.mark.parametrize(
    "expression",
    [
        "a + tensor([1, 2, 3])", "a < a", "reshape(a, (4,))", "reshape(a, (-2, -3))", "reshape(i, ())",
        "transpose(a, (0, 0))", "slice(a, 2, 0, 1)", "slice(a, 1, 1, 1)", "slice(a, 1, 0, 4)", "slice(a, -1, 0, 1)",
        "update(a, a, 0, 1)", "update(a, i, 0, 0)", "concat(0, a, transpose(a, (1, 0)))", "concat(0)", "sum(i)",
        "reshape(i, (1, 1, 1, 1, 1, 1, 1, 1, 1))",
    ],
)  # fmt: skip
def test_ill_typed_ops_are_refused(expression):
    with pytest.raises(Invalid, match=r"line 1: .* is not well typed"):
        program(expression, "int")


@pytest.mark.parametrize("expression", ["slice(a, 1, 1, 3, i)", "slice(a, 1, 0, 2, 0 - i)", "update(a, a, 0, 0, i)"])
def test_an_offset_past_the_tensor_makes_the_program_invalid(expression):
    with pytest.raises(Invalid, match="do not lie on an axis"):
        validate(program(f"sum({expression})", "int"))


@pytest.mark.parametrize(
    "node",
    [
        Step("tensor", dims=(2,), elements=(1,)),
        Step("tensor", dims=(1,), elements=(2**31,)),
        Step("constant", dims=(1,)),
    ],
)
def test_a_malformed_constant_is_invalid(node):
    with pytest.raises(Invalid, match="value 0"):
        validate(Program((Function((), Tensor((1,)), (node,), 0),)))


def test_elements_count_towards_the_budget():
    with pytest.raises(OutOfBudget):
        validate(program("sum(a + a + a)", "int"), budget=10)


def test_the_added_features():
    assert needs(program("sum(a) + i", "int")) == ["tensor"]
    assert needs(program("sum(slice(a, 0, 0, 1, i))", "int")) == ["tensor", "dynamic-slice"]
    assert needs(parse("def main(x): return x if True else x + 1\nmain(1)")) == ["constant-input"]
