"""The files of one repro: the case itself, and beside it the same case in forms that need nothing of ours."""

import contextlib
from pathlib import Path

from ...common.errors import NoVerdict
from ...formats.cases import StoredCase, earlier_requests, restore
from ...formats.stored import write_json, write_whole
from ...protocol.lines import opening_lines
from ...targets.implementation import Implementation

SUFFIXES = (".json", ".jsonl", ".py", ".mlir", ".onnxtxt", ".txt")
"""Of all the files that a repro can have."""


def save_repro(path: Path, repro: StoredCase, implementation: Implementation | None) -> None:
    """The repro, the lines that an adapter is sent for it, and whatever a target can write in its own language."""
    artefact = restore(repro)
    operation, requests = artefact.family.operation.name, list(artefact.family.requests(artefact.case))
    earlier = earlier_requests(artefact.failure.earlier if artefact.failure else ())
    write_json(path, repro)
    write_whole(path.with_suffix(".jsonl"), opening_lines(operation, requests, ((of.name, one) for of, one in earlier)))
    with contextlib.suppress(NoVerdict):
        if implementation and (standalone := implementation.extra("standalone")):
            for suffix, text in standalone(operation, requests[0]).items():
                write_whole(path.with_suffix(suffix if suffix in SUFFIXES else ".txt"), text)


def remove_repro(path: Path) -> None:
    for suffix in SUFFIXES:
        path.with_suffix(suffix).unlink(missing_ok=True)
