"""Several workers may each find the same bug. One repro stands for it, under a file name of its own."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ...formats.failure import Failure
from ...formats.pins import FailingCases
from ...reports.model import FailureReport
from ..trials.results import Found


def one_for_each_bug(
    failures: Sequence[Found], cases: Mapping[str, FailingCases], also: Mapping[str, set[str]], timed: bool
) -> list[FailureReport]:
    """The failures are in the job's order. A counted run keeps the first, and a time-limited one the smallest."""
    chosen: dict[str, Found] = {}
    for found in sorted(failures, key=lambda one: one.failure.size) if timed else failures:
        chosen.setdefault(found.bug, found)
    reports = []
    taken: Counter[str] = Counter()
    for found in sorted(chosen.values(), key=lambda one: one.failure.size):
        name = file_stem(found.failure)
        taken[name] += 1
        suffix = f"_{taken[name]}" if taken[name] > 1 else ""
        kept = {one: words for one, words in found.failure.also.items() if one in also.get(found.bug, [one])}
        repro = replace(found.repro, failure=replace(found.failure, also=kept))
        reports.append(FailureReport(repro, f"repros/{name}{suffix}.json", found.item, cases.get(found.bug, {})))
    return reports


def file_stem(failure: Failure) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", f"{failure.property}-{failure.violation.kind}".lower()).strip("-.")[:120]
