"""The files of a repro: the case itself, and beside it the same case in forms that need nothing of ours."""

import contextlib
import glob
import hashlib
import os
import re
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path

from ...common.errors import NoVerdict
from ...formats.cases import StoredCase, earlier_requests, restore
from ...formats.stored import decode, read_text, write_json, write_whole
from ...protocol.lines import opening_lines
from ...targets.implementation import Implementation
from ..failures.grouping import file_stem


def companions(repro: StoredCase, implementation: Implementation | None) -> dict[str, bytes]:
    """By suffix: the lines that an adapter is sent, and whatever a target can write in its own language."""
    artefact = restore(repro)
    operation, requests = artefact.family.operation.name, list(artefact.family.requests(artefact.case))
    earlier = earlier_requests(artefact.failure.earlier if artefact.failure else ())
    switch = artefact.failure.switch if artefact.failure else ""
    found = {".jsonl": opening_lines(operation, requests, ((of.name, one) for of, one in earlier), switch)}
    with contextlib.suppress(NoVerdict):
        if implementation and (standalone := implementation.extra("standalone")):
            found |= {
                suffix: text.encode() for suffix, text in standalone(operation, requests[0], artefact.failure).items()
            }
    return found


def save_repro(path: Path, repro: StoredCase, implementation: Implementation | None) -> None:
    write_json(path, repro)
    for suffix, content in companions(repro, implementation).items():
        write_whole(path.with_suffix(suffix), content)


class Repros:
    """The repros in an output folder. A file beside one is ours only while it is just as we wrote it."""

    def __init__(self, out: Path, implementation: Implementation | None) -> None:
        self._out, self._implementation = out, implementation
        self._list = out / ".written"
        self._digests: set[str] = set()
        """Of the name and content of each file that we wrote beside a repro. `_list` holds them between runs."""
        self._saved: dict[str, tuple[Path, StoredCase | None]] = {}
        """By the name that a repro was to have: where it is, and what, unless it is an earlier run's."""

    def take_over(self) -> None:
        """Mark the repros of earlier runs for removal. A file under a name that no run would give it stays."""
        with contextlib.suppress(NoVerdict):
            self._digests = set(read_text(self._list).split())
        for path in self._out.glob("repros/*.json"):
            with contextlib.suppress(NoVerdict):
                repro = decode(read_text(path), StoredCase)
                if repro.failure and re.fullmatch(rf"{re.escape(file_stem(repro.failure))}(_\d+)*", path.stem):
                    self._saved[f"repros/{path.name}"] = path, None
                    self._digests.add(_digest(path.with_suffix(".jsonl"), companions(repro, None)[".jsonl"]))

    def update(self, current: Mapping[str, StoredCase]) -> dict[str, str]:
        """Leave just these repros, by name within the output folder. Gives the names that they have in the end."""
        try:
            for file, (path, repro) in list(self._saved.items()):
                if repro is None or current.get(file) != repro:
                    self._remove(path)
                    del self._saved[file]
            for file, repro in current.items():
                if file not in self._saved:
                    self._saved[file] = self._save(self._out / file, repro), repro
        finally:
            if self._digests:
                write_whole(self._list, "\n".join(sorted(self._digests)))
            else:
                self._list.unlink(missing_ok=True)
        return {file: str(path.relative_to(self._out)) for file, (path, _) in self._saved.items()}

    def _save(self, wanted: Path, repro: StoredCase) -> Path:
        """Under another name, if a file that is not ours stands in the way."""
        beside = companions(repro, self._implementation)
        paths = chain([wanted], (wanted.with_stem(f"{wanted.stem}_{number}") for number in count(2)))
        path = next(
            one for one in paths if not any(os.path.lexists(one.with_suffix(end)) for end in (".json", *beside))
        )
        write_json(path, repro)
        for suffix, content in beside.items():
            write_whole(path.with_suffix(suffix), content)
            self._digests.add(_digest(path.with_suffix(suffix), content))
        return path

    def _remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        for beside in list(path.parent.glob(f"{glob.escape(path.stem)}.*")):
            if beside.is_file() and (digest := _digest(beside, beside.read_bytes())) in self._digests:
                beside.unlink()
                self._digests.remove(digest)


def _digest(path: Path, content: bytes) -> str:
    return hashlib.sha256(os.fsencode(path.name) + b"\0" + content).hexdigest()
