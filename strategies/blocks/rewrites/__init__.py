"""The workarounds that are tried on a failing program with blocks (docs/known-failures.md), the narrowest first."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from ....oracle.programs.kernels import KERNELS
from ....oracle.programs.structured import StructuredRequest
from ...family import Rewrite
from . import avoiding, fresh
from .rewriting import Change, rewritten

_OTHER_KERNELS = [op for op, kernel in KERNELS.items() if kernel.feature and op != "update"]
"""Arithmetic is left out, since a fresh value is made by arithmetic."""


def _each(ops: str, change: Change) -> Callable[[StructuredRequest], StructuredRequest]:
    return partial(rewritten, ops.split(), change)


REWRITES: tuple[Rewrite[StructuredRequest], ...] = (
    Rewrite("fresh-destination", "each update gets a fresh destination", _each("update", fresh.operand(0))),
    Rewrite("fresh-source", "each update gets a fresh source", _each("update", fresh.operand(1))),
    *(
        Rewrite(f"fresh-{op}", f"the result of each `{op}` is copied", _each(op, fresh.results))
        for op in _OTHER_KERNELS
    ),
    Rewrite("guarded-loops", "each `while` is entered only if it makes a round", _each("while", avoiding.guarded)),
    Rewrite("index-from-the-start", "no `case` gets a negative index", _each("case", avoiding.negative_index)),
    Rewrite("forward-scans", "each scan goes forwards", _each("scan", avoiding.reverse)),
    Rewrite("fresh-first-carried", "each loop starts from fresh values", _each("while scan", fresh.operands)),
    Rewrite(
        "fresh-next-carried", "each round of a loop gives fresh values", _each("while scan", fresh.given_by_blocks)
    ),
    Rewrite("fresh-loop-results", "the results of each loop are copied", _each("while scan", fresh.results)),
    Rewrite("fresh-arm-results", "each arm gives fresh values", _each("if case", fresh.given_by_blocks)),
    Rewrite(
        "fresh-captured", "each block copies what it uses from outside", _each("if case while scan", fresh.captures)
    ),
    Rewrite("fresh-arguments", "each call within the program gets fresh arguments", _each("call", fresh.operands)),
    Rewrite("fresh-call-results", "the results of each call are copied", _each("call", fresh.results)),
    Rewrite("fresh-loads", "what each `load` gives is copied", _each("load", fresh.results)),
    Rewrite("fresh-assigns", "each `assign` stores a fresh value", _each("assign", fresh.operands)),
    Rewrite("fresh-results", "the program gives fresh results", fresh.root_results),
    Rewrite("fresh-inputs", "the program first copies its inputs", fresh.root_inputs),
    Rewrite("no-constant-tensors", "no tensor is a constant", _each("constant", fresh.tensor_constant)),
    Rewrite("no-constant-scalars", "no scalar is a constant", _each("constant", fresh.scalar_constant)),
    Rewrite("ints-for-floats", "it has ints in place of floats", avoiding.floats),
    Rewrite(
        "no-inner-assign", "no `assign` is in a block or a called function", _each("assign", avoiding.inner_assign)
    ),
    *(
        Rewrite(f"no-{op}", f"an input takes the place of each `{op}`", _each(op, avoiding.instruction))
        for op in ("update", *_OTHER_KERNELS, "load")
    ),
    Rewrite("no-assign", "no weight is assigned", _each("assign", avoiding.assign)),
    Rewrite("inlined-calls", "each call that does not recurse is inlined", _each("call", avoiding.call)),
    Rewrite("unrolled-scans", "each scan is unrolled", _each("scan", avoiding.scan)),
    Rewrite("no-while", "each `while` is cut down to an `if`", _each("while", avoiding.loop)),
    Rewrite("no-case", "each `case` that takes only one arm is cut down to it", _each("case", avoiding.choice)),
    Rewrite("no-if", "each `if` that takes only one arm is cut down to it", _each("if", avoiding.choice)),
    Rewrite("one-step", "there is one step", lambda request: replace(request, steps=request.steps[:1])),
    Rewrite("no-gradients", "no gradient is asked for", partial(replace, gradients=False)),
)
