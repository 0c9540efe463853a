"""A whole request: its types and steps, its hazards amid random statements, and its results."""

import math
from functools import partial, reduce

from ....oracle.data import Invalid
from ....oracle.programs.model import ROOT, dtype_of, type_with
from ....oracle.programs.structured import Block, Instruction, StructuredRequest, Value, ValueType
from ...choices import Choices, composite
from ...operation import Support
from ...programs.dimensions import ELEMENTS, RANK, STEPS
from ..dimensions import measure
from ..validate import run_of
from .draft import MOST_ROUNDS, Draft
from .flags import with_flags
from .hazard_parts import Outline, outline
from .hazards import Site
from .kernels import one_of
from .scope import Scope
from .statements import statement, statements
from .stretches import STRETCHES
from .writes import absorbed

_SHAPES = ((3, 3), (3, 3), (3, 3), (2, 3), (3, 2), (4, 2), (2, 4), (2, 2), (2, 3, 2), (2, 2, 2), (3, 1, 2), (4,), (6,))
"""Squares are common, since only they hide a wrong transpose in the types."""
_ATTEMPTS = 12
_FLAGGED = 0.15
_DOUBLE = Instruction("add", (0, 0), (Value(1, "int"),))
_SMALLEST = StructuredRequest((Block((Value(0, "int"),), (_DOUBLE,), (1,)),), ((0,),))


@composite
def structured_requests(
    pick: Choices, support: Support, *, smaller_by: int = 0, one_result: bool = False
) -> StructuredRequest:
    """A valid request within what the adapter declared. `smaller_by` starts as if so many attempts had failed.

    Types and features are kept to as it is built. How large its values become shows only in a run. So one whose floats
    might be rounded, or that passes a limit, is drawn again, and after a few attempts smaller.
    """
    able, hazards = outline(pick, support)
    limits = {} if pick.stretch else support.limits

    def fits(request: StructuredRequest) -> bool:
        return not limits or all(reached <= limits.get(name, reached) for name, reached in measure(request).items())

    for attempt in range(smaller_by, smaller_by + _ATTEMPTS):
        kept = hazards[: max(0, len(hazards) - attempt // 4)]
        request = _request(pick, support, Outline(able, kept), attempt, one_result)
        try:
            run_of(request)
        except Invalid:
            continue
        if fits(request):
            pick.aims = tuple(" ".join(hazard) for hazard in kept)
            if not pick.stretch and pick.chance(_FLAGGED) and fits(flagged := with_flags(pick, able, request)):
                return flagged
            return request
    return _SMALLEST


def _request(
    pick: Choices, support: Support, outlined: Outline, smaller_by: int, one_result: bool
) -> StructuredRequest:
    able, hazards = outlined
    if not pick.chance(0.2):
        able -= {"constant-input"}
    draft = Draft(pick, support, able, _types(pick, support, outlined), _counts(pick, support, outlined))
    draft.multiplies &= smaller_by < 2
    draft.fuel = (1 if pick.stretch else pick.between(1, 2) if hazards else pick.between(2, 6)) - smaller_by // 2
    root = Scope(draft)
    if "gradient" in able or "constant-input" not in able:
        root.values.append(draft.input(draft.types[0]))
    if pick.stretch:
        STRETCHES[pick.stretch.dimension.name](root, pick.stretch.value)
    for hazard in hazards:
        statements(root, 0.3)
        Site(root, hazard, draft.types[0]).build()
    if not (root.pending or draft.results):
        statement(root)
    statements(root, 1)
    _give_back(root)
    if one_result:
        everything = [*root.pending, *draft.results, root.some("int")]
        root.pending, draft.results = [reduce(partial(absorbed, root), everything)], []
    draft.functions[ROOT] = _finished(root)

    steps = [tuple(each for given in draft.inputs.values() for each in given[at]) for at in range(len(draft.counts))]
    if len(steps) > 1 and draft.counts[-1] == draft.counts[-2] and pick.chance(0.25):
        steps[-1] = steps[-2]
    weight_types = tuple(type_ for type_, _ in draft.weights)
    return StructuredRequest(
        tuple(draft.functions),
        tuple(steps),
        tuple(each for _, elements in draft.weights for each in elements),
        () if set(weight_types) <= {"int"} else weight_types,
        "gradient" in able,
        tuple(pick.some(support.spellings, pick.among((0.15, 0.35, 0.6)))) if support.spellings else (),
    )


def _types(pick: Choices, support: Support, outlined: Outline) -> list[ValueType]:
    """The main type first, which is that of the hazards."""
    able, hazards = outlined
    dtype: ValueType = "float" if "gradient" in able or ("float" in able and pick.chance(0.45)) else "int"
    if "tensor" not in able or not (hazards or pick.chance(0.5)):
        return [dtype, "int"]
    rank, elements = support.cap(RANK.limit, 3), support.cap(ELEMENTS.limit, 12)
    shapes = [each for each in _SHAPES if len(each) <= rank and math.prod(each) <= elements] or [(elements,)]
    if any(hazard.veil == "transpose" for hazard in hazards):
        shapes = [each for each in shapes if len(each) > 1] or shapes
    main = type_with(dtype, pick.among(shapes))
    return [main, main, main, pick.among((main, "int", dtype, type_with("int", pick.among(shapes))))]


def _counts(pick: Choices, support: Support, outlined: Outline) -> list[int]:
    """To compile takes far longer than to run, so most programs have several steps, which may take other paths."""
    usual, other = MOST_ROUNDS - pick.chance(0.25), pick.among((0, 0, 1))
    if steps := pick.stretched(STEPS):
        return [usual - step % 3 for step in range(steps)]
    if pick.stretch or "steps" not in outlined.able:
        return [usual]
    series = [[usual, usual], [usual, other, usual], [other, usual, usual]]
    if not any(hazard.reader == "next-step" for hazard in outlined.hazards):
        series += [[usual, other], [usual, other], [other, usual], [usual]]
    return pick.among(series)[-support.cap(STEPS.limit, 3) :]


def _give_back(root: Scope) -> None:
    """At times a result is an input or a weight, or a view of one. Those outlive the step."""
    draft, pick = root.draft, root.pick
    owned = [pick.among([*draft.inputs])] if draft.inputs and pick.chance(0.25) else []
    if draft.weights and draft.sometimes("weight-read", 0.4):
        owned.append(root.load(pick.below(len(draft.weights))))
    draft.results += (
        one_of(root, each, "reshape", "transpose", "reverse") if pick.chance(0.8) else each for each in owned
    )


def _finished(root: Scope) -> Block:
    """With gradients, results are most often weighed element by element, so that a misplaced slope shows."""
    draft, pick = root.draft, root.pick
    results = [*dict.fromkeys(root.pending)] or [root.some(draft.types[0])]
    if "gradient" in draft.able:
        if "float" not in (dtype_of(each.type) for each in results):
            results.append(root.some(draft.types[0]))
        weighs = not pick.chance(0.15)
        results = [
            root.add("mul", each, root.constant(each.type)) if weighs and dtype_of(each.type) == "float" else each
            for each in results
        ]
    results += draft.results
    results += pick.some(results[-1:], 0.1)
    return root.block([*draft.inputs], results)
