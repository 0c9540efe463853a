"""What `plan` and `shrink` may write over: only what they wrote themselves, and never what they read."""

import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path

from ..common.errors import NoVerdict
from ..formats.artefact import Artefact
from ..formats.cases import StoredCase, restore
from ..formats.stored import decode, read_text, require_apart
from ..formats.vectors.files import sort_of_lines
from ..targets.implementation import Implementation


def require_replaceable(output: Path, source: Path, is_ours: Callable[[str], bool]) -> None:
    """`is_ours` is asked about the text of a file that is there already."""
    require_apart(source, output)
    require_apart(source.with_name(re.sub(r"#\d+$", "", source.name)), output)
    if os.path.isfile(output) and os.path.getsize(output):
        with contextlib.suppress(NoVerdict):
            if is_ours(read_text(output)):
                return
        raise NoVerdict(f"{output} holds something else, which would be lost; remove it, or name another file with -o")


def require_room_for_repro(output: Path, source: Path, failing: Artefact, target: Implementation | None) -> None:
    """A repro is several files of one name. Each that is there must belong to an earlier repro."""
    require_replaceable(output, source, lambda text: decode(text, StoredCase).failure is not None)

    def is_of_earlier_repro(text: str) -> bool:
        earlier = restore(decode(read_text(output), StoredCase))
        return sort_of_lines(text) == "requests" or text in _standalone(earlier, target).values()

    beside = _standalone(failing, target)
    report = [".md"] if ".py" in beside else []  # It is written once it is known how the case fails.
    for suffix in {".jsonl", *beside, *report}:
        require_replaceable(output.with_suffix(suffix), source, is_of_earlier_repro)


def _standalone(artefact: Artefact, target: Implementation | None) -> dict[str, str]:
    with contextlib.suppress(NoVerdict):
        if target and (standalone := target.extra("standalone")):
            family = artefact.family
            return dict(standalone(family.operation.name, family.requests(artefact.case)[0], artefact.failure))
    return {}
