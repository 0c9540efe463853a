"""Programs on MindSpore's actor runtime. One worker serves them all, so each also shows that it outlives the last."""

import pytest
from every_op import PROGRAMS, assert_right
from programs.samples import sample

from anfcheck.conformance.targets.mindspore.runtime import Blocks, Runtime
from anfcheck.oracle.data import Refusal
from anfcheck.oracle.programs.interpreter import interpret
from anfcheck.oracle.runtime.model import RunRequest
from anfcheck.strategies.programs.parser import parse


@pytest.fixture(scope="module")
def runtime(installation):
    return Runtime("mindspore", installation)


def answers(runtime, program, *later_inputs):
    return [(step.values, step.weights) for step in runtime.run(RunRequest(program, later_inputs)).steps]


def test_weights_carry_over_between_steps_but_not_between_requests(runtime):
    program = parse("w = 5\ndef main(n):\n old = load(w)\n assign(w, old + n)\n return old\nmain(3)")
    assert answers(runtime, program, (2,)) == [((5,), (8,)), ((8,), (10,))]
    assert answers(runtime, program) == [((5,), (8,))]


def test_ints_wrap_around_and_a_remainder_is_not_negative(runtime):
    program = parse("def main(n, x) -> tuple[int, int]: return (n + 1, x % 3)\nmain(2147483647, -1)")
    assert answers(runtime, program) == [((-(2**31), 2), ())]


def test_a_sum_wraps_around(runtime):
    program = parse("def main(a: Tensor[2]): return sum(a)\nmain(tensor([2147483647, 2]))")
    assert answers(runtime, program) == [((1 - 2**31,), ())]


def test_programs_without_a_kernel_do_not_disturb_each_other(runtime):
    program = parse("def f(n, x): return n\ndef main(n, x): return (partial(f, n, n),)[x]()\nmain(2, 0)")
    assert [answers(runtime, program) for _ in range(3)] == [[((2,), ())]] * 3


def test_a_hang_costs_one_step_and_says_where_it_is(runtime):
    good, hung = runtime.run(RunRequest(sample("fibonacci", 3), ((4,), (3,)))).steps
    assert (good.values, hung.stall.where) == ((2,), "kernel-stack")
    assert answers(runtime, sample("total")) == [((10,), ())]


def test_a_long_run_is_no_hang(runtime):
    assert answers(runtime, sample("total", 100)) == [((5050,), ())]


def test_a_valid_program_that_does_not_compile_is_a_refusal(runtime):
    source = """
        def g(n): return n
        def h(n): return n + n
        def f(n, k: Callable[[int], int]): return n if n < 1 else f(n - 1, h) + k(n)
        def main(n): return f(n, g)
        main(2)
    """
    with pytest.raises(Refusal, match="compile-exceed-function-call-depth-limit"):
        answers(runtime, parse(source))
    assert answers(runtime, sample("factorial")) == [((24,), ())]


def test_every_tensor_op_gives_the_interpreters_result(runtime):
    source = """
        def main(n, a: Tensor[2, 3]) -> tuple[Tensor[6], Tensor[4, 3], int]:
            b = update(a, slice(a, 1, 1, 2, n) * 7, 1, 0, n)
            c = update(b, slice(tensor([[9, 8, 7], [6, 5, 4]]), 0, 1, 2), 0, 0)
            return (reshape(transpose(c, (1, 0)), (6,)), concat(0, a, b % 5), switch(True, sum(b), n))
        main(1, tensor([[1, 2, 3], [4, 5, -6]]))
    """
    assert answers(runtime, parse(source)) == [(interpret(parse(source)).values, ())]


@pytest.fixture(scope="module")
def blocks(runtime, installation):
    compiler = Blocks(installation=installation)
    compiler.start = runtime.start
    return compiler


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_with_blocks_gives_the_interpreters_results(blocks, name):
    assert_right(blocks, PROGRAMS[name])


def test_an_update_may_be_written_in_place(blocks):
    assert_right(blocks, PROGRAMS["tensors"], "in-place")
