"""For each fault, stored cases on which the properties that it names fail. `ci/faults --witnesses` finds them.

A component's file holds one JSON line for each case. It is compressed, since some faults need thousands of nodes.
"""

import lzma
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.artefact import Artefact
from anfcheck.conformance.formats.cases import StoredCase
from anfcheck.conformance.runner.trials.judging import Trial, judges_for
from anfcheck.oracle.data import Error, Refusal
from anfcheck.properties.property import Violation

from .variant import Variant, component_of


def _file(component: str) -> Path:
    return Path(__file__).with_name("witnesses") / f"{component}.jsonl.xz"


def read(component: str) -> dict[str, list[StoredCase]]:
    witnesses: dict[str, list[StoredCase]] = {}
    for line in lzma.decompress(_file(component).read_bytes()).splitlines() if _file(component).exists() else ():
        name, stored = msgspec.json.decode(line, type=tuple[str, StoredCase])
        witnesses.setdefault(name, []).append(stored)
    return witnesses


def write(component: str, witnesses: Mapping[str, Iterable[StoredCase]]) -> None:
    lines = (msgspec.json.encode((name, stored)) + b"\n" for name in sorted(witnesses) for stored in witnesses[name])
    _file(component).write_bytes(lzma.compress(b"".join(lines)))


def reply(handler: Callable[[Any], Any], request: Any) -> Any:
    try:
        return handler(request)
    except Refusal as refusal:
        return Error(refusal.kind)
    except Exception:
        return Error("exception")


def shown_by(fault: Variant, witness: Artefact) -> set[str]:
    """Those of the properties that the fault names which fail on this case. None does if a run would not send it."""
    family, case = witness.family, witness.case
    support = fault.supports.get(family.operation, family.operation.full_support)
    if family.beyond(case, support):
        return set()
    named = [one for one in catalog.properties(component_of(fault.name)) if one.id in fault.caught_by]
    outcome = [reply(fault.handlers[family.operation], request) for request in family.requests(case)]
    judgements = judges_for(family, named, support, {}).judge(Trial(case, outcome))
    return {id for id in fault.caught_by if isinstance(judgements.get(id), Violation)}
