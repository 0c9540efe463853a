"""The quick interpreter of blocks, against the oracle's."""

import pytest

from anfcheck.oracle.data import Invalid
from anfcheck.oracle.programs.kernels import KERNELS, unwrapped
from anfcheck.oracle.programs.structured_interpreter import Interpreter
from anfcheck.strategies.blocks.parser import parse
from anfcheck.strategies.blocks.quick import QuickInterpreter
from anfcheck.strategies.blocks.validate import run_of
from anfcheck.strategies.programs.dimensions import largest, largest_partial_sum
from anfcheck.strategies.runtime.families import STRUCTURED
from support import cases


class Measuring(Interpreter):
    def __init__(self, request):
        super().__init__(request)
        self.magnitude, self.ops = 0, set()

    def compute(self, instruction, operands):
        self.ops.add(instruction.op)
        if instruction.op in KERNELS:
            exact = unwrapped(instruction, operands)
            self.magnitude = max(self.magnitude, largest(exact), largest_partial_sum(instruction, operands))
        return super().compute(instruction, operands)


def test_it_gives_the_same_answers_for_the_same_budget_and_finds_the_same_magnitude():
    ops = set()
    for case in cases(STRUCTURED, 150):
        plain, quick = Measuring(case), QuickInterpreter(case)
        assert (quick.answers(), quick.remaining) == (plain.answers(), plain.remaining)
        assert run_of(case).expected == Interpreter(case).answers()
        # A kernel that only moves elements makes nothing larger than what the program was given.
        constants = (each.elements for function in case.functions for each in function.walk())
        given = max(1, *(abs(number) for numbers in (case.weights, *case.steps, *constants) for number in numbers))
        assert max(quick.magnitude, given) == max(plain.magnitude, given)
        ops |= plain.ops
    assert ops >= KERNELS.keys()


def program(expression, n):
    return parse(f"def main(a: Tensor[2], n):\n    return {expression}\nmain(tensor([1, -2]), {n})")


def test_tensors_of_ints_wrap_around():
    quick = QuickInterpreter(program("n * a + n", 2**30))
    assert (quick.answers()[0].values, quick.magnitude) == ((-(2**31), -(2**30)), 2**31)


def test_a_position_outside_the_tensor_is_refused_after_one_inside_it_was_remembered():
    assert QuickInterpreter(program("gather(a, n, axis=0)", 1)).answers()[0].values == (-2,)
    with pytest.raises(Invalid, match="do not lie on an axis"):
        QuickInterpreter(program("gather(a, n, axis=0)", 2)).answers()
