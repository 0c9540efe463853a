"""Stored cases: repros, and artefacts that hold their answer (docs/files.md)."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from ...oracle.data import Data, Invalid
from ...strategies.family import AnyFamily, Outcome
from ...strategies.operation import AnyOperation
from ..common import catalog
from ..common.errors import NoVerdict
from ..protocol.lines import Answer, answer, value_of
from .artefact import Artefact
from .failure import Earlier, Failure
from .stored import decode, require_format, require_known_fields

FORMAT = "anfcheck-case/2"
_FIRST_FORMAT = "anfcheck-case/1"
"""It differs in one thing: it held a case of `runtime.structured` as a program with functions."""


class StoredCase(Data, frozen=True, kw_only=True):
    format: str = FORMAT
    family: str
    failure: Failure | None = None
    case: Any
    outcome: tuple[Answer[Any], ...] | None = None
    """One answer for each request of the case."""


def store(family: AnyFamily, case: Any, outcome: Outcome | None = None, failure: Failure | None = None) -> StoredCase:
    answers = None if outcome is None else tuple(answer(reply) for reply in outcome)
    return StoredCase(family=family.id, failure=failure, case=case, outcome=answers)


def require_case_format(found: str) -> None:
    if found != _FIRST_FORMAT:
        require_format(found, FORMAT)


def upgraded(stored: StoredCase) -> StoredCase:
    """The same in the present format. It sends the same requests."""
    require_case_format(stored.format)
    if stored.format == FORMAT:
        return stored
    failure = stored.failure and replace(
        stored.failure, earlier=tuple(replace(one, case=_upgraded_case(one)) for one in stored.failure.earlier)
    )
    return replace(stored, format=FORMAT, case=_upgraded_case(stored), failure=failure)


def _upgraded_case(stored: StoredCase | Earlier) -> Any:
    if stored.family != "runtime.structured":
        return stored.case
    from .to_blocks import to_blocks

    case = valid_case(catalog.family("runtime.programs"), msgspec.json.encode(stored.case), "in `case`: ")
    require_known_fields(stored.case, case, "$.case")
    try:
        return to_blocks(case)
    except Invalid as error:
        raise NoVerdict(f"not a valid {stored.family} case: {error}") from None


def restore(stored: StoredCase) -> Artefact:
    """The case and its outcome, typed and validated."""
    stored = upgraded(stored)
    family = catalog.family(stored.family)
    case = valid_case(family, msgspec.json.encode(stored.case), "in `case`: ")
    failure = stored.failure and replace(stored.failure, earlier=tuple(map(_restored, stored.failure.earlier)))
    if stored.outcome is None:
        return Artefact(family, case, failure=failure)
    if len(stored.outcome) != (requests := len(family.requests(case))):
        raise NoVerdict(f"`outcome` has {len(stored.outcome)} answers, but the case has {requests} requests")
    kind: Any = family.operation.result_type
    answers = decode(msgspec.json.encode(stored.outcome), list[Answer[kind]], "in `outcome`: ")
    try:
        return Artefact(family, case, tuple(map(value_of, answers)), failure=failure)
    except msgspec.ValidationError as error:
        raise NoVerdict(f"in `outcome`: {error}") from None


def _restored(earlier: Earlier) -> Earlier:
    family = catalog.family(earlier.family)
    return replace(earlier, case=valid_case(family, msgspec.json.encode(earlier.case), "in `failure.earlier`: "))


def earlier_requests(earlier: Iterable[Earlier]) -> Iterator[tuple[AnyOperation, Any]]:
    """Each request of these restored cases, in order, with its operation."""
    for one in earlier:
        family = catalog.family(one.family)
        for _ in range(one.times):
            yield from ((family.operation, request) for request in family.requests(one.case))


def valid_case(family: AnyFamily, text: str | bytes, where: str = "") -> Any:
    case = decode(text, family.case_type, where)
    try:
        family.validate(case)
    except Invalid as error:
        raise NoVerdict(f"not a valid {family.id} case: {error}") from None
    return case
