"""`replay` and `check`: a job whose items are the files that the user gave."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ....strategies.operation import Support
from ...common import catalog
from ...common.errors import NoVerdict
from ...formats.artefact import Artefact
from ...formats.cases import StoredCase, restore
from ...formats.known import NOTHING_KNOWN, read_known
from ...formats.reading import read_all
from ...formats.vectors.files import Recorded
from ...protocol.child import is_bad_ending
from ...protocol.client import Client
from ...protocol.lines import Greeting
from ...reports.model import Report
from ..failures.failed import FailedTrial
from ..failures.repro import reduce_each_bug, reduce_recorded
from ..planning.job import Item, Job
from ..planning.settings import Settings
from ..trials.judging import Judges, Trial
from ..trials.sending import Sender
from .conclusion import Remark
from .scoreboard import Scoreboard
from .worker import Worker


def read_given(paths: Sequence[Path], settings: Settings) -> dict[str, Artefact]:
    catalog.import_users(settings.properties)
    artefacts = {str(path): artefact for path, artefact in read_all(paths, settings.implementation is None)}
    if not artefacts:
        raise NoVerdict(f"there is no *.json file in {', '.join(map(str, paths))}")
    return artefacts


def judge_files(artefacts: dict[str, Artefact], settings: Settings, notes: Sequence[str] = ()) -> Report:
    """Run the cases on the settings' implementation or, if they name none, judge the outcomes that the files hold."""
    if settings.implementation:
        with Client(settings.implementation, settings.timeout) as client:
            greeting = client.greeting
        if prepare := settings.implementation.extra("prepare"):
            prepare(sorted({artefact.family.operation.name for artefact in artefacts.values()}))
    else:
        greeting = _recorded(artefacts)
    known = read_known(Path(settings.known)) if settings.known else NOTHING_KNOWN
    items = tuple(Item(name, artefact.family.id) for name, artefact in artefacts.items())
    job = Job(settings, greeting, known, items, os.getcwd(), time.time())
    scoreboard = Scoreboard(job, "replay" if settings.implementation else "check")
    on_reading = (f"{name}: {note}" for name, artefact in artefacts.items() for note in artefact.notes)
    scoreboard.remarks += [Remark("files", note) for note in (*notes, *on_reading)]
    worker = Worker(job, scoreboard.add, shrinks=False)
    try:
        for item in items:
            worker.run(item, artefacts[item.id])
    except KeyboardInterrupt:
        scoreboard.interrupted = True
    finally:
        worker.close(scoreboard.interrupted)
    return scoreboard.report()


def _recorded(artefacts: dict[str, Artefact]) -> Greeting:
    """Files stand in for an adapter that supports everything or, if they are its replies, what it declared."""
    for name, artefact in artefacts.items():
        if artefact.outcome is None:
            solve = "`anfcheck plan` solves it, and " if artefact.family.operation.name == "plan" else ""
            raise NoVerdict(f"{name}: it holds no answer to judge; {solve}`anfcheck replay` runs it on an adapter")
    name = next(iter(artefacts)) if len(artefacts) == 1 else f"{len(artefacts)} files"
    supports: dict[str, Support | None] = {}
    for file, artefact in artefacts.items():
        operation = artefact.family.operation
        support: Support | None = operation.full_support
        if isinstance(artefact, Recorded):
            name, support = artefact.greeting.name, artefact.greeting.operations.get(operation.name)
        if supports.setdefault(operation.name, support) != support:
            raise NoVerdict(f"{file}: its adapter declares `{operation.name}` unlike an earlier file's; check it apart")
    return Greeting(name, {key: support for key, support in supports.items() if support is not None})


def shrink_file(artefact: Artefact, report: Report, settings: Settings) -> Iterator[StoredCase]:
    """Shrink one of the failures that `judge_files` found: the one that the file records, or else the first."""
    recorded = artefact.failure.property if artefact.failure else ""
    found = min(report.failures, key=lambda one: one.failure.property != recorded)
    family, failure = artefact.family, found.failure
    limits = {} if failure.limit is None else {failure.property: failure.limit}
    judged = {failure.property, *(one.id for one in report.properties if one.verdict != "unsupported")}
    among = [one for one in catalog.properties(family.component) if one.id in judged and family in one.families]
    judges = Judges(family, among, limits)
    outcome = restore(found.repro).outcome if settings.implementation else artefact.outcome
    trial = Trial(artefact.case, outcome, after=failure.earlier, switch=failure.switch)
    failed = FailedTrial(judges, failure.property, trial, failure.violation, failure.stderr)
    if settings.implementation is None:
        yield reduce_recorded(failed, report.implementation, settings.shrink_for)
        return
    ends = is_bad_ending(failure.violation.kind)
    with Client(settings.implementation, settings.timeout) as client, client.ending_each_case(ends):
        yield from reduce_each_bug(Sender(client), failed, settings.shrink_for)
