"""Failures that shrink to the same thing are one group, which its plainest member stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from .. import catalog
from ..formats.cases import Failure
from ..reports.model import FailureReport
from .results import Found


def first_of_each_kind(failures: Sequence[Found]) -> list[Found]:
    """For a counted run, given in the job's order: so the outcome does not depend on the number of workers."""
    groups: dict[tuple[str, str], Found] = {}
    for found in failures:
        groups.setdefault((found.failure.property, found.failure.violation.kind), found)
    return list(groups.values())


def by_what_remains(failures: Sequence[Found]) -> list[Found]:
    """For a time-limited run: by property, kind and the features that shrinking could not remove.

    A failure that may have a feature to spare joins any group whose features it has. That goes for one that was not
    shrunk to the end, and for any program, except that a group that needs no feature would take in every program.
    """
    groups: dict[tuple[str, str], list[Found]] = defaultdict(list)
    for found in sorted(failures, key=_plainness):
        alike = groups[found.failure.property, found.failure.violation.kind]
        if not any(_joins(found, other.failure) for other in alike):
            alike.append(found)
    return [found for alike in groups.values() for found in alike]


def essential(failure: Failure) -> frozenset[str]:
    """The features that the case had from the start, and that shrinking could not remove."""
    return frozenset(failure.features).difference(failure.introduced)


def _joins(found: Found, group: Failure) -> bool:
    failure, needed = found.failure, essential(group)
    if failure.features == group.features or essential(failure) == needed:
        return True
    to_spare = not failure.minimal or (bool(needed) and catalog.family(found.repro.family).keeps_spare_features)
    return to_spare and needed.issubset(failure.features)


def _plainness(found: Found) -> tuple[int, ...]:
    return not found.failure.minimal, len(essential(found.failure)), found.failure.size


def file_stem(failure: Failure) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", f"{failure.property}-{failure.violation.kind}".lower()).strip("-.")[:120]


def with_files(failures: Sequence[Found]) -> list[FailureReport]:
    """Each failure with a file name made from its property and kind, the smallest first."""
    reports = []
    taken: Counter[str] = Counter()
    for found in sorted(failures, key=lambda one: one.failure.size):
        name = file_stem(found.failure)
        taken[name] += 1
        suffix = f"_{taken[name]}" if taken[name] > 1 else ""
        reports.append(FailureReport(found.repro, f"repros/{name}{suffix}.json", found.item))
    return reports
