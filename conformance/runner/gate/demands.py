"""What a run must judge, by its settings and by the pin of its known failures, and what of that it did not."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from ....properties.property import Property
from ....strategies.components import COMPONENTS
from ....strategies.operation import Support
from ...common import catalog
from ...common.text import few
from ...formats.pins import Judged
from ..planning.job import Job
from ..planning.selection import families_to_run, lacking, select

_EXPECTED_CASES = 10
"""A pinned property that few cases give anything to judge can be missed by chance, in a short run or on another seed.
On other cases than the pinned ones, it is lost only if, at the pinned rate, this many should have been judged."""


def warnings(job: Job) -> Iterator[str]:
    """What is sure, once the adapter has greeted, to leave the run without a verdict."""
    selected = {one.id for one in select(job.settings)}
    causes = defaultdict(list)
    for property in _required(job, listed=()):
        if cause := _obstacle(property, job, selected):
            causes[cause].append(property.id)
    problems = [f"{few(ids, 3)}: required, but {cause}" for cause, ids in causes.items()]
    problems += [*_asked_in_vain(job), *_lost_at_once(job)]
    return (f"{problem}. The run goes on, but cannot pass." for problem in problems)


def unmet(job: Job, judged: Mapping[str, Judged], repeated: Collection[str], is_run: bool) -> Iterator[str]:
    """`judged` has every property that the report lists, and `repeated` those that had all their pinned cases again."""
    selected = {one.id for one in select(job.settings)} if job.settings.require else set()
    here = {item.family for item in job.items if item.stored is None}

    def is_in_another_shard(property: Property) -> bool:
        elsewhere = job.settings.shard[1] > 1 and here.isdisjoint(family.id for family in property.families)
        return elsewhere and not _obstacle(property, job, selected)

    unjudged = [one for one in _required(job, judged) if not (one.id in judged and judged[one.id].cases)]
    if missing := [one for one in unjudged if not is_in_another_shard(one)]:
        by_chance = is_run and all(one.id in judged and judged[one.id].of for one in missing)
        by_chance = by_chance and not any(_obstacle(one, job, selected) for one in missing)
        advice = "; no case gave it anything to judge, so try more --examples" if by_chance else ""
        yield f"required, but not judged: {few([one.id for one in missing], 3)}{advice}"
    if is_run and any(one.cases for one in judged.values()):
        yield from _asked_in_vain(job)
    if is_run and (pin := job.known.pin):
        yield from _lost_at_once(job)
        lost = [
            id
            for id, then in pin.judged.items()
            if id in judged and judged[id].of and not judged[id].cases
            if then.cases * judged[id].of >= _EXPECTED_CASES * then.of or id in repeated
        ]
        if lost:
            yield f"{few(lost, 3)}: judged in the accepted run, but now no case gave it anything to judge"


def _asked_in_vain(job: Job) -> Iterator[str]:
    """Each glob of --only must leave the run something to judge, and so must each selected measure with a limit."""
    selected = select(job.settings)
    ids = {one.id for one in selected}
    for flag, globs in (("--only", job.settings.only), ("--limit", job.settings.limits)):
        for glob in globs:
            obstacles = [_obstacle(one, job, ids) for one in selected if catalog.matches(one.id, [glob])]
            if obstacles and all(obstacles):
                yield f"{flag} asks for {glob}, but {obstacles[0]}"


def _required(job: Job, listed: Collection[str]) -> list[Property]:
    """A glob stands for the checks at the run's level; if it matches none, for all."""
    settings, required = job.settings, {}
    for glob in settings.require:
        named = catalog.matching([glob])
        wanted = [
            one
            for one in named
            if settings.strict or one.level == "required"
            if one.id in listed or _is_generated_check(one, job)
        ]
        for one in wanted or named:
            if not (settings.require_within_only and settings.only) or catalog.matches(one.id, settings.only):
                required[one.id] = one
    return list(required.values())


def _is_generated_check(property: Property, job: Job) -> bool:
    is_check = property.basis != "measure" or property.id in job.settings.limits
    return is_check and any(family.examples for family in property.families)


def _obstacle(property: Property, job: Job, selected: set[str]) -> str:
    if missing := lacking(property, job.greeting.operations):
        return f"the adapter lacks {missing}"
    if property.id not in selected:
        return (
            "this run lacks --strict" if property.level == "strict" and not job.settings.strict else "--only omits it"
        )
    return "" if any(family.examples for family in property.families) else "only `anfcheck check` judges it"


def _lost_at_once(job: Job) -> Iterator[str]:
    """What the accepted run judged, and this one cannot."""
    if (pin := job.known.pin) is None:
        return
    settings, chosen = job.settings, select(job.settings)
    pinned = [id for id in pin.judged if not settings.only or catalog.matches(id, settings.only)]
    components = sorted({id.partition(".")[0] for id in pinned}.intersection(COMPONENTS))
    existing = {one.id: one for one in catalog.properties(*components)} if components else {}
    selected, causes = {one.id for one in chosen}, defaultdict(list)
    for id in pinned:
        missing = "there is no such property now; is a --properties module missing?"
        if cause := _obstacle(existing[id], job, selected) if id in existing else missing:
            causes[cause].append(id)
    for cause, ids in causes.items():
        yield f"{few(ids, 3)}: judged in the accepted run, but {cause}"
    for name in dict.fromkeys(family.operation.name for family in families_to_run(chosen, settings.strict)):
        if name in pin.operations and (less := _narrowing(pin.operations[name], job.greeting.operations.get(name))):
            yield f"`{name}` declares less than in the accepted run: {few(less, 6)}"


def _narrowing(then: Support, now: Support | None) -> list[str]:
    if now is None:
        return ["it is not offered"]
    less = [f"no `{feature}`" for feature in then.features if not now.has(feature)]
    for limit, bound in now.limits.items():
        before = then.limits.get(limit)
        if before is None or (bound < before if limit.startswith("max_") else bound > before):
            less.append(f"{limit} = {bound}")
    return less
