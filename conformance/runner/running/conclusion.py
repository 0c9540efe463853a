"""The one place that decides the exit code. 0 means that all that was asked for was judged, and holds.

Whatever a command has to say beside its verdicts is a remark on some topic. A remark is a problem, which rules out
exit code 0, unless its topic is in `HARMLESS` with the reason why it cannot hide a wrong implementation.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ...common import catalog
from ...common.text import few
from ...reports.model import PropertyReport
from ..planning.job import Job
from ..planning.selection import lacking, select
from ..trials.results import Done, Skipped, Tally

Topic = Literal[
    "undecided",
    "unfinished",
    "nothing-checked",
    "stored-case",
    "demand",
    "gate",
    "trouble",
    "oracle",
    "unselected-case",
    "known-repro",
    "undeclared-vector",
    "files",
    "comparison",
]

HARMLESS: dict[Topic, str] = {
    "oracle": "The oracle was named as the implementation.",
    "unselected-case": "--only leaves out every property of this stored case.",
    "known-repro": "The repro of a known failure is run only to see whether it is mended.",
    "undeclared-vector": "Vectors serve any adapter, and the recorded greeting openly leaves this one out.",
    "files": "A file in a folder holds no case, or a file cannot show something. No reply goes unjudged.",
    "comparison": "It tells how this run differs from the accepted one. Each failing case is still judged.",
}


class Remark(NamedTuple):
    topic: Topic
    text: str


class Conclusion(NamedTuple):
    exit_code: int
    problems: tuple[str, ...]
    notes: tuple[str, ...]


def conclude(properties: Iterable[PropertyReport], remarks: Iterable[Remark]) -> Conclusion:
    """A failure outranks a problem. Each shows in every form of the report, so no exit code lacks its cause there."""
    distinct = dict.fromkeys(remarks)
    problems = tuple(one.text for one in distinct if one.topic not in HARMLESS)
    notes = tuple(one.text for one in distinct if one.topic in HARMLESS)
    failed = any(one.verdict == "failed" for one in properties)
    return Conclusion(1 if failed else 2 if problems else 0, problems, notes)


def on_item(done: Done, command: str) -> Iterator[Remark]:
    """On a stored case that was not judged in full. To give a file, or to keep it as a regression, is to ask for it."""
    skipped = done.skipped
    if done.tally.declined and "stored" in done.tally.sources:
        skipped = Skipped("in-part", f"the adapter declined it: {next(iter(done.tally.declined))}")
    if skipped:
        topic: Topic = "stored-case"
        if skipped.cause == "unselected":
            topic = "unselected-case"
        elif command == "run" and done.item.startswith("known-"):
            topic = "known-repro"
        elif command == "check" and skipped.cause == "undeclared":
            topic = "undeclared-vector"
        yield Remark(topic, f"{done.item} was not judged: {skipped.reason}")


def on_whole(
    job: Job, command: str, properties: Sequence[PropertyReport], tallies: Mapping[str, Tally], gaps: Mapping[str, str]
) -> Iterator[Remark]:
    """`tallies` and `gaps` are by family. A gap is the reason why some of its cases were not judged."""
    undecided, unfinished = defaultdict(list), defaultdict(list)
    for property in properties:
        if property.verdict == "undecided":
            undecided[property.reason].append(property.id)
    for family, reason in gaps.items():
        if reason not in undecided:
            unfinished[reason].append(family)
    for reason, ids in undecided.items():
        subject = f"{ids[0]} is" if len(ids) == 1 else f"{len(ids)} properties are"
        yield Remark("undecided", f"{subject} undecided: {reason}")
    for reason, ids in unfinished.items():
        yield Remark("unfinished", f"some cases of {few(ids, 3)} were not judged: {reason}")
    if not gaps and not any(one.verdict in ("failed", "undecided") for one in properties):
        if not any(one.cases and _is_asked_for(one.id, job) for one in properties):
            yield Remark("nothing-checked", f"nothing was checked{_why_nothing(job, command, tallies)}")
        elif command == "run" and job.settings.shard[1] == 1:
            yield from (Remark("nothing-checked", text) for text in _empty_operations(job, tallies))
    if command == "run" and job.settings.implementation and job.settings.implementation.adapter == "oracle":
        text = "This run checked the oracle, on which agreements cannot fail. Name yours with --cmd or --adapter."
        yield Remark("oracle", text)


def _is_asked_for(id: str, job: Job) -> bool:
    """`--only` can leave `answers` out, and its known failures are still listed."""
    return not job.settings.only or catalog.matches(id, job.settings.only)


def _why_nothing(job: Job, command: str, tallies: Mapping[str, Tally]) -> str:
    offered, selected = job.greeting.operations, select(job.settings)
    if any(tally.cases for tally in tallies.values()):
        return ": no case gave the selected properties anything to judge"
    if not job.items and job.settings.shard[1] > 1 and not all(lacking(one, offered) for one in selected):
        return ": there are more shards than batches, and this one has none"
    return "" if command == "check" else f" (the adapter's operations: {', '.join(offered) or 'none'})"


def _empty_operations(job: Job, tallies: Mapping[str, Tally]) -> Iterator[str]:
    """Those whose limits are so narrow that nothing is left to get wrong."""
    has_substance: dict[str, bool] = defaultdict(bool)
    for id in dict.fromkeys(item.family for item in job.items if item.batch):
        name, tally = catalog.family(id).operation.name, tallies.get(id, Tally())
        judged = (one.judged for id, one in tally.properties.items() if not id.endswith(".answers"))
        only_answers = all(id.endswith(".answers") for id in tally.properties)
        has_substance[name] |= any(judged) or (only_answers and tally.cases > 0)
    for name, support in job.greeting.operations.items():
        if support.limits and not has_substance.get(name, True):
            limits = ", ".join(f"{limit} = {bound}" for limit, bound in support.limits.items())
            yield f"nothing was checked of `{name}`: no case within its limits had anything to judge ({limits})"
