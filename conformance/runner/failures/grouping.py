"""Failures that shrink to the same thing are one group, which its plainest member stands for."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ...common import catalog
from ...formats.failure import Failure
from ...reports.model import FailureReport
from ..trials.results import Found, Tally

_CHANCE = 0.01


def first_of_each_kind(failures: Sequence[Found]) -> list[Found]:
    """For a counted run, given in the job's order: so the outcome does not depend on the number of workers."""
    groups: dict[tuple[str, str], Found] = {}
    for found in sorted(failures, key=lambda one: one.is_neighbour):
        origin = groups.get(found.met_while_shrinking) if found.met_while_shrinking else found
        if origin and (origin.item, origin.case_number) == (found.item, found.case_number):
            groups.setdefault((found.failure.property, found.failure.violation.kind), found)
    return list(groups.values())


def by_what_remains(failures: Sequence[Found]) -> list[Found]:
    """For a time-limited run: by property, kind and the features that shrinking could not remove.

    Shrinking can stop while a repro still has a feature that its failure does not need: when time runs out, and often
    on programs. Such a repro joins any group whose features are among its own. A group without features would then
    take in every program, so it takes in none.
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
    may_have_more = not failure.minimal or (bool(needed) and catalog.family(found.repro.family).shrinks_incompletely)
    return may_have_more and needed.issubset(failure.features)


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


def with_needs(failures: Sequence[FailureReport], totals: Tally, tallies: Mapping[str, Tally]) -> list[FailureReport]:
    """Each failure with the features that it needs: those of its repro that every case of its group had too.

    The run does not know which of several groups of one kind a case belongs to, so there the shrinking alone decides.
    """
    kinds = Counter((one.failure.property, one.failure.violation.kind) for one in failures)
    reports = []
    for one in failures:
        key = one.failure.property, one.failure.violation.kind
        needs, common = essential(one.failure), totals.way(*key).needs
        if common is not None and (kinds[key] == 1 or not one.failure.minimal):
            needs &= common
            if not one.failure.minimal or catalog.family(one.repro.family).shrinks_incompletely:
                cases = sum(totals.way(*key).sources.values())
                needs = frozenset(name for name in needs if _is_no_chance(name, cases, tallies[one.repro.family]))
        reports.append(replace(one, needs=None if common is None else tuple(sorted(needs))))
    return reports


def _is_no_chance(feature: str, failing: int, family: Tally) -> bool:
    """Whether the other failing cases are too many to all have a feature this common by chance.

    Only every second one counts, since Hypothesis draws cases that resemble each other.
    """
    rate = family.features.get(feature, 0) / max(1, family.cases)
    return failing > 1 and math.pow(rate, (failing - 1) / 2) < _CHANCE
