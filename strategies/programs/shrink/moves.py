"""A program's size, and its smaller variants in the order in which they are tried."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import get_args

from ....oracle.data import Invalid
from ....oracle.programs.interpreter import interpret
from ....oracle.programs.model import Op, Program, leaves, shape_of, size_of
from ...reduce import Passes
from ..callgraph import call_graph
from ..features import needs, value_types
from . import cutting, nodes, numbers, shapes, signatures
from .editing import length
from .facts import Facts

Move = Callable[[Facts], Iterable[Program]]

_OP_RANK = {op: rank for rank, op in enumerate(get_args(Op))}


def _shortening(*moves: Move) -> Move:
    return lambda facts: (variant for move in moves for variant in move(facts) if length(variant) < facts.length)


def _no_longer(*moves: Move) -> Move:
    return lambda facts: (variant for move in moves for variant in move(facts) if length(variant) <= facts.length)


ONE_NODE = _shortening(nodes.without_control, nodes.bypassed, nodes.inlined, signatures.without_unused_parameters)

SHORTENING: tuple[Move, ...] = (
    _shortening(cutting.without_unreached, cutting.never_executed, cutting.one_kernel, cutting.one_call),
    numbers.shorter_run,
    _shortening(cutting.in_bulk, cutting.less_returned),
    ONE_NODE,
    _shortening(signatures.simpler_types, nodes.fewer_branches, nodes.computed_ahead, signatures.fewer_parameters),
    _shortening(signatures.unbound, nodes.unread),
    _shortening(nodes.summed, nodes.redirected, nodes.exchanged),
    _shortening(nodes.rewired, shapes.smaller_shapes, shapes.fewer_operands),
)
"""Passes that take nodes away. They leave the numbers alone, since a wrong value shows best where all differ."""

POLISHING: tuple[Move, ...] = (
    _no_longer(signatures.without_unused_parameters, signatures.simpler_types, signatures.fewer_parameters),
    _no_longer(cutting.without_unreached, nodes.fewer_branches, shapes.smaller_shapes, shapes.fewer_operands),
    _no_longer(nodes.redirected, nodes.exchanged, nodes.rewired),
    numbers.lower_numbers,
)
"""Passes that make a program of the same length plainer."""


@lru_cache(maxsize=64)
def size(program: Program) -> tuple[int, ...]:
    """Nodes first. Among programs of one length, the one with fewer features is smaller, so that repros look alike."""
    steps = [node for function in program.functions for node in function.nodes]
    written = [*program.inputs, *program.weights, *(node.value for node in steps if node.op != "function")]
    written += (number for node in steps for number in (*node.dims, *node.elements))
    parameters = [leaf for function in program.functions for type_ in function.parameters for leaf in leaves(type_)]
    return (
        len(steps),
        len(needs(program)),
        len(program.weights) + len(program.functions) + sum(size_of(leaf) + len(shape_of(leaf)) for leaf in parameters),
        sum(len(node.args) + len(node.dims) + len(node.elements) + _OP_RANK[node.op] for node in steps),
        sum(2 * abs(number) + (number < 0) for number in written),
    )


def smaller(program: Program) -> Passes[Program]:
    """Valid variants of a valid program, the boldest first. None runs much longer than it does."""
    facts = Facts(program)
    return Passes([partial(move, facts) for move in (*SHORTENING, *POLISHING)], partial(is_usable, facts))


def is_usable(facts: Facts, variant: Program) -> bool:
    try:
        value_types(variant)
        interpret(variant, facts.budget)
    except Invalid:
        return False
    return variant != facts.program and (_all_return(variant) or not _all_return(facts.program))


def _all_return(program: Program) -> bool:
    """Each function has a way out. One with none is valid where it is never called, but a compiler may refuse it."""
    callees = call_graph(program).callees
    endless = set(range(len(callees)))
    while ending := {
        each for each in endless if not any(call and endless.issuperset(call) for call in callees[each].values())
    }:
        endless -= ending
    return not endless
