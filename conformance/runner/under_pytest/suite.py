"""The pytest side of a worker: it collects the items of conformance/test_*.py, and runs them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import pytest

from ...common import catalog
from ...common.text import counted, plain
from ...formats.failure import Failure
from ...reports.explanation import explanation
from ..planning.job import Job
from ..running.worker import Worker
from ..trials.generation import Search
from ..trials.results import Done, Found, Result, Tally
from .names import PropertiesOf
from .portions import Portion, narrowed
from .relay import Channels


class Suite:
    def __init__(
        self, job: Job, portions: Sequence[Portion], send: Callable[[Result], None], relay: Channels | None = None
    ) -> None:
        self.job = job
        self.failures: dict[str, Failure] = {}
        """By the name of its bug, each that this worker found or heard of."""
        self.selected: set[str] = set()
        self._portions = portions
        self._send, self._relay = send, relay
        self._worker: Worker | None = None

    def worker(self) -> Worker:
        self._worker = self._worker or Worker(self.job, self._note, helpers=self._relay and self._relay.asking)
        return self._worker

    def hear_of(self, found: Found) -> None:
        """On another thread."""
        self.failures.setdefault(found.bug, found.failure)
        if self._worker:
            self._worker.news.append(found)

    def _note(self, result: Result) -> None:
        if isinstance(result, Found):
            self.failures[result.bug] = result.failure
        self._send(result)

    def pytest_pycollect_makeitem(self, collector: pytest.Collector, obj: object) -> list[pytest.Item] | None:
        return list(self._items(collector, obj.component)) if isinstance(obj, PropertiesOf) else None

    def _items(self, module: pytest.Collector, component: str) -> Iterator[pytest.Item]:
        for position, portion in enumerate(self._portions):
            if portion.family.startswith(f"{component}."):
                run = _PortionRun(self, portion, position)
                for id, name in zip(portion.properties, portion.test_names(), strict=True):
                    yield PropertyTest.from_parent(module, name=name, property=id, run=run)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Ours run in the job's order, in which the families take turns. The user's own tests keep their places."""
        places = [place for place, item in enumerate(items) if isinstance(item, PropertyTest)]
        ours = sorted((item for item in items if isinstance(item, PropertyTest)), key=lambda item: item.run.position)
        for place, item in zip(places, ours, strict=True):
            items[place] = item

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.selected = {item.name for item in session.items if isinstance(item, PropertyTest)}
        self.job = narrowed(self.job, self._portions, self.selected)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        """Before the report is made, which tells how the adapter ended."""
        interrupted = exitstatus == pytest.ExitCode.INTERRUPTED
        try:
            if self._relay:
                self._relay.asking.close()
                for question in self._relay.helping if self._worker and not interrupted else ():
                    self._relay.helping.send(self.worker().answer(question))
                self._relay.helping.close()
        except KeyboardInterrupt:
            interrupted = True
        if self._worker:
            self._worker.close(interrupted)


class _PortionRun:
    """Runs a portion once, for whichever of its tests asks first."""

    def __init__(self, suite: Suite, portion: Portion, position: int) -> None:
        self.suite, self.portion, self.position = suite, portion, position

    @cached_property
    def search(self) -> Search | None:
        """That of the first item, if Hypothesis draws cases for it."""
        first = self.portion.items[0]
        return self.suite.worker().search(first) if first.batch and first.batch.drawn else None

    @cached_property
    def ends(self) -> list[Done]:
        first, *later = self.portion.items
        return [self.suite.worker().run(first, search=self.search), *map(self.suite.worker().run, later)]

    @cached_property
    def tally(self) -> Tally:
        total = Tally()
        for done in self.ends:
            total.add(done.tally)
        return total

    def failures_of(self, property: str) -> list[Failure]:
        """The repros of the new bugs that broke a property here. A repro may be of another property."""
        bugs = {
            bug: self.suite.failures[bug]
            for done in self.ends
            for bug, signatures in done.record.failing.items()
            if bug in self.suite.failures and any(one.split()[0] == property for one in signatures)
        }
        return list(bugs.values())

    def stale(self) -> set[str]:
        """The properties with a known failure that no longer fails."""
        ended = zip(self.portion.items, self.ends, strict=True)
        return {self.suite.job.known.entries[item.entry or 0].property for item, done in ended if done.stale}


class PropertyTest(pytest.Item):
    """One property on one portion of a family's cases."""

    def __init__(self, *, property: str, run: _PortionRun, **node: Any) -> None:
        super().__init__(**node)
        self.property, self.run = property, run

    @property
    def obj(self) -> Callable[[], None] | None:
        """The test function, by which Hypothesis's plugin knows to gather statistics."""
        return self.run.search.test if "ends" not in vars(self.run) and self.run.search else None

    def runtest(self) -> None:
        run, suite = self.run, self.run.suite
        # A crash fails the run whatever is selected, so where `answers` is not, the other tests tell of it.
        answers = catalog.answers_id(run.portion.family.partition(".")[0])
        for id in [self.property, *([answers] if f"{answers}@{run.portion.name}" not in suite.selected else [])]:
            if failed := run.tally.of(id).failed:
                told = "\n".join(line for failure in run.failures_of(id) for line in explanation(failure))
                pytest.fail(plain(f"{told}\n{id} failed on {counted(failed, 'case')} of this portion"), pytrace=False)
        if self.property in run.stale():
            pytest.fail("a known failure is stale: it no longer fails", pytrace=False)
        own = run.tally.of(self.property)
        if unfinished := own.why_undecided or next((done.unfinished for done in run.ends if done.unfinished), ""):
            pytest.skip(plain(f"undecided: {unfinished}"))
        if own.excused:
            pytest.xfail(f"known failures excused {counted(own.excused, 'case')}")
        if not own.judged:
            skipped = run.ends[0].skipped
            pytest.skip(plain(skipped.reason if skipped else "no case of this portion gave it anything to judge"))

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name
