"""A job is a whole run as plain data, so that a worker on another machine needs none of our files."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from ....oracle.data import Data
from ....strategies.components import operations
from ....strategies.family import AnyFamily
from ...common.errors import NoVerdict
from ...formats.cases import StoredCase, store
from ...formats.known import NOTHING_KNOWN, Known, read_known
from ...formats.reading import read_all
from ...protocol.client import Client
from ...protocol.lines import Greeting
from ..trials.generation import Batch, batches, opening
from .selection import families_to_run, lacks, select
from .settings import Settings

_SLICE_SECONDS = (0.2, 5.0)
_MAX_SLICES = 20_000
_DRAWN_IN_A_TIMED_RUN = 100
"""From each family's first slice. Long searches do without Hypothesis, which takes longer than many adapters."""
_GROWTH_SECONDS = 30
"""In each such time, a time-limited run's stretched cases grow by what the default run reaches."""


class Item(Data, frozen=True, omit_defaults=True):
    """One piece of work: a batch of one family, which may be a slice of time, or one stored case."""

    id: str
    family: str
    batch: Batch | None = None
    stored: StoredCase | None = None
    entry: int | None = None
    """The known failure whose repro `stored` is."""


class Job(Data, frozen=True):
    settings: Settings
    greeting: Greeting
    known: Known
    items: tuple[Item, ...]
    folder: str
    """The controller's working folder, which workers use too if they have it."""
    planned_at: float


def plan(settings: Settings, workers: int, greets: bool = True) -> Job:
    """Check the settings and their files, greet the adapter, and lay out the work. Stored cases come first.

    Without `greets` no adapter is started, and the job is that of one which declares everything.
    """
    selected = select(settings)
    known = read_known(Path(settings.known)) if settings.known else NOTHING_KNOWN
    stored = [
        Item(f"known-{index + 1}", entry.repro.family, stored=entry.repro, entry=index)
        for index, entry in enumerate(known.entries)
    ]
    stored += _regressions(settings)
    if greets:
        with Client(settings.named(), settings.timeout) as client:
            greeting = client.greeting
    else:
        greeting = Greeting("", {name: operation.full_support for name, operation in operations().items()})
    families = [
        family
        for family in families_to_run(selected, settings.strict)
        if any(family in one.families and not lacks(family, greeting.operations, one.needs) for one in selected)
    ]
    families.sort(key=lambda family: -family.examples)  # The broadest are the likeliest to fail.
    if greets and (prepare := settings.named().extra("prepare")):
        prepare(sorted({family.operation.name for family in families}))

    shard, shards = settings.shard
    if settings.duration:
        generated = _slices(families, settings.duration, workers, shard, shards)
    else:
        per_family = [
            [
                _item(family, batch)
                for batch in batches(family, greeting.operations[family.operation.name], settings.examples)
            ]
            for family in families
        ]
        generated = [item for item in chain(*zip_longest(*_dealt(per_family, shard, shards))) if item]
    return Job(settings, greeting, known, (*stored[shard - 1 :: shards], *generated), os.getcwd(), time.time())


def _regressions(settings: Settings) -> Iterator[Item]:
    if not settings.regressions:
        return
    folder = Path(settings.regressions)
    if not folder.is_dir():
        raise NoVerdict(f"the regressions folder {folder} does not exist")
    if folder.resolve() in (Path(settings.out).resolve(), Path(settings.out, "repros").resolve()):
        raise NoVerdict(f"each run replaces the repros in {folder}; keep regressions in a folder of their own")
    for number, (path, artefact) in enumerate(read_all([folder]), start=1):
        name = "".join(char if char.isalnum() and char.isascii() else "-" for char in path.stem)
        stored = store(artefact.family, artefact.case, failure=artefact.failure)
        yield Item(f"regression-{number}-{name}", artefact.family.id, stored=stored)


def _item(family: AnyFamily, batch: Batch) -> Item:
    return Item(f"{family.id}-{'opening-' * bool(batch.turns)}{batch.number}", family.id, batch)


def _dealt(per_family: Sequence[Sequence[Item]], shard: int, shards: int) -> list[list[Item]]:
    """This shard's part of each family. Families start at different shards, to spread their unequal batches."""
    return [
        [item for number, item in enumerate(items) if (number + offset) % shards == shard - 1]
        for offset, items in enumerate(per_family)
    ]


def _slices(families: Sequence[AnyFamily], duration: float, workers: int, shard: int, shards: int) -> list[Item]:
    """Rounds of equal slices over the families, with enough to spare that no worker runs out before the time does.

    The opening cases follow the first round, in which every family has had a share of the time.
    """
    if not families:
        return []
    work = duration * workers
    shortest, longest = _SLICE_SECONDS
    seconds = max(shortest, min(longest, work / len(families) / 4), work / _MAX_SLICES)
    rounds = math.ceil((1.2 * work / seconds + 4 * workers) / len(families))
    round_seconds = seconds * len(families) / workers
    slices = [
        Batch(
            number=turn * shards + shard - 1,
            drawn=0 if turn else _DRAWN_IN_A_TIMED_RUN,
            seconds=seconds,
            growth=1 + turn * round_seconds / _GROWTH_SECONDS,
        )
        for turn in range(rounds)
    ]
    items = [_item(family, batch) for batch in slices for family in families]
    openings = [_item(family, batch) for family in families for batch in opening(family.opening, duration)]
    return [*items[: len(families)], *openings[shard - 1 :: shards], *items[len(families) :]]
