"""Random programs within what an adapter declared: the choice of features, the inputs, and the limits."""

from collections.abc import Callable, Sequence
from functools import partial

from ....oracle.programs.model import Function, Program, Step
from ...choices import Choices, composite
from ...operation import Support
from ..dimensions import (
    DEPTH,
    DIMENSIONS,
    LIVE_VALUES,
    MAGNITUDE,
    OTHER_LIMITS,
    PARAMETERS,
    PASSED_INTS,
    WEIGHTS,
    measure,
)
from ..features import FEATURES, FIRST_ORDER_FEATURES, HIGHER_ORDER_FEATURES, needs
from .body import WIDE
from .detours import with_detours
from .generator import Generator
from .rewriting import Runs, within_range

HELPS = {
    "nested-recursive-calls": ("several-recursive-calls",),
    "branch-on-result": ("nested-if",),
    "nested-tuple": ("tuple",),
    "repeated-result": ("tuple",),
    "function-in-tuple": ("tuple", "function-argument"),
    "partial": ("function-argument",),
    "weight-assign": ("weight-read",),
}
"""A feature that is switched on brings these with it, since it has little or no chance to appear without them."""

_WITHOUT_RECURSION = ("nested-if", "if-in-a-row", "branch-on-result", "tuple")
"""These are always on in a program with no recursion, which would be dull without them."""
_LOSE_VALUES = ("unused-argument", "unused-result")
"""These are off in a stretched program, so that its large part reaches the result."""
_MULTIPLY_DEPTH = ("several-recursive-calls", "nested-recursive-calls", *HIGHER_ORDER_FEATURES)
"""These are off in a deep program, whose run would otherwise grow faster than its depth."""
_DETOURED = 0.25
_ATTEMPTS = 12
_LIMITS = {*(dimension.limit for dimension in (*DIMENSIONS, PASSED_INTS)), *OTHER_LIMITS}
_SMALLEST = Program((Function(("int",), "int", (Step("add", (0, 0)),), output=1),), inputs=(0,))


@composite
def programs(pick: Choices, support: Support, first_order: bool = False, favoured: Sequence[str] = ()) -> Program:
    """A valid program that needs only features in `support`. Those of `favoured` are always switched on."""
    return runs.build(pick, support, first_order, favoured).program


build_program = programs.build


@composite
def runs(
    pick: Choices,
    support: Support,
    first_order: bool = False,
    favoured: Sequence[str] = (),
    steps: int = 1,
    recursive: float = 0.92,
    measured: Callable[[Program, tuple[tuple[int, ...], ...]], dict[str, int]] = measure,
) -> Runs:
    """A program with the inputs of its steps. `recursive` is the chance of recursion, where the limits allow it.

    The generator keeps to the features, and to the limits that forbid a construct. A program that still gets a feature
    by accident, as when a helper with an `if` becomes a branch, or that passes some count, is drawn again, smaller.
    """
    offered = [name for name in (FIRST_ORDER_FEATURES if first_order else FEATURES) if support.has(name)]
    limits = {name: bound for name, bound in support.limits.items() if name in _LIMITS and not pick.stretch}
    may_recurse = all(support.cap(name, 2) > least for name, least in _RECURSION_NEEDS.items())

    def fits(later_inputs: tuple[tuple[int, ...], ...], program: Program) -> bool:
        reached = measured(program, later_inputs) if limits else {}
        return set(needs(program)) <= set(offered) and all(reached.get(name, 0) <= limits[name] for name in limits)

    for attempt in range(_ATTEMPTS):
        odds = 0.9 if pick.stretched(LIVE_VALUES) else recursive  # Only a recursive call can overwrite them.
        recurses = may_recurse and bool(pick.stretched(DEPTH) or not pick.chance(1 - odds + attempt / _ATTEMPTS))
        on = _switched_on(pick, offered, favoured if attempt < _ATTEMPTS // 2 else (), recurses)
        if support.cap(MAGNITUDE.limit, MAGNITUDE.most) == MAGNITUDE.most:
            on.add(WIDE)
        made = Generator(pick, on, support, recurses, smaller_by=attempt if limits else 0).runs(steps)
        if WIDE not in on:
            made = within_range(made, support.limits[MAGNITUDE.limit])
        program, later_inputs = made
        if fits(later_inputs, program):
            if not pick.stretch and pick.chance(_DETOURED):
                program = with_detours(pick, program, partial(fits, later_inputs))
            return Runs(program, later_inputs)
    return Runs(_SMALLEST)


_RECURSION_NEEDS = {"max_recursive_calls": 0, "max_call_sites": 1, "max_functions": 1, "max_depth": 1, "max_nesting": 0}
"""Each of these limits must be higher than this."""


def _switched_on(pick: Choices, offered: Sequence[str], favoured: Sequence[str], recurses: bool) -> set[str]:
    if recurses:
        chosen = pick.some(offered, 0.05 if pick.stretch else pick.among((0.06, 0.12, 0.3)))
    else:
        density = pick.among((0.15, 0.35, 0.6))
        chosen = [name for name in offered if pick.chance(density / 4 if name in HIGHER_ORDER_FEATURES else density)]
        chosen += _WITHOUT_RECURSION
    chosen += [*favoured, *pick.some(["loop"], 1 if pick.stretched(PARAMETERS) else 0.25 if recurses else 0.7)]
    if pick.stretch:
        chosen += [*pick.stretch.dimension.needs, *["weight-assign"] * bool(pick.stretched(WEIGHTS))]
    on = {*chosen, *(helper for name in chosen for helper in HELPS.get(name, ()))}.intersection(offered)
    return on.difference(_LOSE_VALUES if pick.stretch else (), _MULTIPLY_DEPTH if pick.stretched(DEPTH) else ())
