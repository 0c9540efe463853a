"""How a job is cut into pytest items.

A *portion* is a part of one family's cases that one worker runs in one go. Each property that judges them is a pytest
item, named `PROPERTY@PORTION`. The first of these to run sends the cases to the adapter. The others read the result.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from ...common import catalog
from ..planning.job import Item, Job
from ..planning.selection import lacks, select

_STAGES = 6
"""A time-limited run may have thousands of slices, so they are gathered into this many portions for each worker."""


class Portion(NamedTuple):
    name: str
    family: str
    items: tuple[Item, ...]
    properties: tuple[str, ...]
    """The ids that become pytest items."""

    def test_names(self) -> list[str]:
        """pytest-xdist's `loadgroup` scheduling keeps the items that agree after the `@` on one worker."""
        return [f"{property}@{self.name}" for property in self.properties]


def whole_items(job: Job) -> list[Portion]:
    """For `anfcheck run`, which lists no pytest items: one for each item of the job."""
    return [Portion(item.id, item.family, (item,), ("all",)) for item in job.items]


def by_property(job: Job, workers: int) -> list[Portion]:
    families: dict[str, list[Item]] = defaultdict(list)
    for item in job.items:
        families[item.family].append(item)
    names = {item.id: name for items in families.values() for item, name in _portion_names(items, workers)}
    portions: dict[str, list[Item]] = defaultdict(list)
    for item in job.items:
        portions[names[item.id]].append(item)
    properties = {family: _properties(job, family) for family in families}
    return [
        Portion(name, items[0].family, tuple(items), properties[items[0].family]) for name, items in portions.items()
    ]


def _portion_names(items: Collection[Item], workers: int) -> Iterable[tuple[Item, str]]:
    slices = [item for item in items if item.batch and item.batch.seconds]
    for turn, item in enumerate(slices):
        yield item, f"{item.family}-{turn * _STAGES // len(slices) * workers + turn % workers}"
    for item in items:
        if not (item.batch and item.batch.seconds):
            yield item, item.id if item.batch else f"{item.family}-stored"


def _properties(job: Job, family_id: str) -> tuple[str, ...]:
    """A measure cannot fail without a limit, so it is then no test. A portion with no test of its own has `answers`."""
    family = catalog.family(family_id)
    able = [
        one.id
        for one in select(job.settings, [family.component])
        if family in one.families and not lacks(family, job.greeting.operations, one.needs)
        if one.basis != "measure" or one.id in job.settings.limits
    ]
    return tuple(able) or (catalog.answers_id(family.component),)


def narrowed(job: Job, portions: Iterable[Portion], selected: Collection[str]) -> Job:
    """The job that is left when pytest has selected only these items, as `-k` and `--lf` do."""
    items: set[str] = set()
    planned: set[str] = set()
    kept: set[str] = set()
    for portion in portions:
        chosen = [id for id, name in zip(portion.properties, portion.test_names(), strict=True) if name in selected]
        items.update(item.id for item in portion.items if chosen)
        planned.update(portion.properties)
        kept.update(chosen)
    settings = job.settings
    if kept != planned:
        settings = replace(settings, only=tuple(sorted(kept)), require_within_only=True)
    return replace(job, settings=settings, items=tuple(item for item in job.items if item.id in items))
