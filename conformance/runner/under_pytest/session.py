"""A job as a pytest session. The controller gathers results; `suite` runs the items, here or on xdist's workers.

A worker sends each result at once, on an execnet channel of its own, so that an interrupted run keeps its repros.
On the same channel it hears what the others have found.
"""

import contextlib
import os
import signal
import threading
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, NoReturn

import hypothesis
import msgspec
import pytest
from msgspec.structs import replace
from xdist.scheduler import LoadGroupScheduling

from ...common.errors import NoVerdict
from ...common.text import plain
from ...reports import terminal
from ...reports.model import Report
from ..gate import demands
from ..planning.job import Job, plan
from ..planning.options import OPTIONS, XDIST_OWNS
from ..planning.settings import Settings, resolve
from ..running.conclusion import Remark
from ..running.out_folder import OutFolder, settings_of_run
from ..running.scoreboard import Scoreboard
from ..trials.results import Found, Result
from .names import JOB_KEY
from .portions import Portion, by_property, narrowed, whole_items
from .relay import Channels, Relay
from .suite import Suite

_HYPOTHESIS_EXAMPLES = 100
"""Hypothesis's own `max_examples`. A profile that leaves it so leaves each family its own number."""
VERDICT = "anfcheck::verdict"


class Controller:
    """Gathers results, and keeps the output folder up to date."""

    def __init__(self, job: Job, listed_on: int = 0) -> None:
        """`listed_on` is the number of workers of a user's own pytest, which lists the properties."""
        self.scoreboard = Scoreboard(job, "run")
        self.portions = _portions(job, listed_on)
        self.on_progress: Callable[[int], None] = lambda failures: None
        self.report: Report | None = None
        self._folder = OutFolder(job.settings)
        self._handed = (msgspec.json.encode(job).decode(), listed_on)
        self._failures = 0
        self._relay = Relay()
        self._channels: list[Any] = []
        self._lock = threading.Lock()
        """execnet calls back on a thread for each worker."""

    def begin(self) -> None:
        """Replace the last run's output by a report in which everything is still undecided."""
        self._folder.repros.take_over()
        self._save_so_far()

    def finish(self) -> Report:
        with self._lock:
            self.report = self._folder.save(self.scoreboard.report())
        return self.report

    def receive(self, result: Result) -> None:
        with self._lock:
            if self.report:
                return
            self.scoreboard.add(result)
            if not isinstance(result, Found):
                self._folder.log(result.stderr)
            else:
                with contextlib.suppress(NoVerdict):  # If the folder stays unwritable, `finish` says so.
                    self._save_so_far()
            self.on_progress(self._failures)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        channel = node.gateway.newchannel()
        self._channels.append(channel)
        channel.setcallback(partial(self._receive_from, channel))
        node.workerinput[JOB_KEY] = (*self._handed, channel, *self._relay.add(node.gateway))

    def _receive_from(self, channel: Any, text: bytes) -> None:
        result = msgspec.json.decode(text, type=Result)
        for other in self._channels if isinstance(result, Found) else ():
            if other is not channel:
                with contextlib.suppress(OSError):  # That worker has ended.
                    other.send(text)
        self.receive(result)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        if error and not self.scoreboard.interrupted:
            self.trouble(f"a worker went down: {str(error).strip().splitlines()[-1]}")

    def trouble(self, text: str) -> None:
        self.scoreboard.remarks.append(Remark("trouble", text))

    def pytest_keyboard_interrupt(self) -> None:
        self.scoreboard.interrupted = True

    def _save_so_far(self) -> None:
        self._failures = len(self._folder.save_so_far(self.scoreboard.report(so_far=True)).failures)


class _UnderPytest(Controller):
    """In the user's own pytest run, which may select only some items, or none, and has other tests."""

    _active = False

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._config = session.config

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> LoadGroupScheduling | None:
        """A portion stays on one worker. The user's own tests are still dealt out one by one."""
        if config.getoption("dist") not in ("load", "worksteal"):
            return None
        config.option.loadscopereorder = False
        return LoadGroupScheduling(config, log)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._expect(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._expect(ids)

    def _expect(self, node_ids: Iterable[str]) -> None:
        job = narrowed(self.scoreboard.job, self.portions, {id.rpartition("::")[2] for id in node_ids})
        if (job.items or not self.portions) and not self._active:
            self._active, self.scoreboard.job = True, job
            try:
                self.begin()
            except NoVerdict as error:
                self._active = False
                _give_up(self._config, error)
            for warning in demands.warnings(job):
                terminal.warn(warning)

    @pytest.hookimpl(tryfirst=True)  # After the suite has ended its adapter, and before pytest writes its JUnit file.
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._active:
            self.scoreboard.interrupted |= bool(session.shouldfail or session.shouldstop)
            try:
                report = self.finish()
                code, told = report.exit_code, "\n".join(line.plain for line in terminal.causes(report))
            except NoVerdict as error:
                code, told = 2, str(error)
            _tell_verdict(session.config, code, told)
            others = 0 if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED else exitstatus
            session.exitstatus = 1 if code == 1 else others or code

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.report:
            terminalreporter.section("anfcheck")
            for line in terminal.lines(self.report, self.scoreboard.job.settings.out):
                terminalreporter.line(line.plain)


def start_under_pytest(config: pytest.Config) -> None:
    listing = config.getoption("collectonly")
    workers = max(1, len(config.getoption("tx", None) or ()))
    try:
        settings = _settings(config)
        with contextlib.nullcontext() if listing else OutFolder(settings).starting():
            job = plan(settings, workers, greets=not listing)
    except NoVerdict as error:
        refuse(config, error)
        return
    controller = _UnderPytest(job, workers)
    if not listing:
        config.pluginmanager.register(controller)
    config.pluginmanager.register(Suite(job, controller.portions, controller.receive))


def refuse(config: pytest.Config, error: NoVerdict) -> None:
    """End pytest with no verdict, but only once its session has begun, so that it writes its reports."""

    class Refusal:
        @pytest.hookimpl(tryfirst=True)
        def pytest_collection(self) -> None:
            _give_up(config, error)

    config.pluginmanager.register(Refusal())


def _tell_verdict(config: pytest.Config, code: int, told: str) -> None:
    """One more test, for the run as a whole. Not all that sets the exit code belongs to one portion of the cases."""
    for when in ("setup", "call", "teardown"):
        failed = when == {1: "call", 2: "setup"}.get(code)
        outcome: Literal["failed", "passed"] = "failed" if failed else "passed"
        if when != "call" or code != 2:
            location = ("anfcheck", None, "anfcheck's verdict")
            report = pytest.TestReport(VERDICT, location, {}, outcome, plain(told) if failed else None, when)
            config.hook.pytest_runtest_logreport(report=report)


def _give_up(config: pytest.Config, error: NoVerdict) -> NoReturn:
    _tell_verdict(config, 2, str(error))
    pytest.exit(plain(f"anfcheck: {error}"), returncode=2)


def _settings(config: pytest.Config) -> Settings:
    """Ours, with what a user of Hypothesis expects of `--hypothesis-seed` and of a profile's `max_examples`."""
    names = [option.name for option in OPTIONS if option.name not in XDIST_OWNS]
    flags = {name: config.getoption(f"--anfcheck-{name}") for name in names}
    if (seed := config.getoption("--hypothesis-seed", None)) is not None:
        if flags["seed"] is not None:
            raise NoVerdict("give --anfcheck-seed or --hypothesis-seed, not both")
        # Hypothesis takes any text for a seed, and prints seeds of 128 bits.
        is_ours = seed == "random" or (seed.isascii() and seed.isdigit() and len(seed) < 16)
        flags["seed"] = seed if is_ours else str(zlib.crc32(os.fsencode(seed)))
    settings = resolve(flags) if config.getoption("collectonly") else settings_of_run(flags)
    examples = hypothesis.settings().max_examples
    if settings.examples or settings.duration or examples == _HYPOTHESIS_EXAMPLES:
        return settings
    return replace(settings, examples=examples)


def join(config: pytest.Config, encoded_job: str, listed_on: int, channel: Any, *relay: Any) -> None:
    """Become a worker."""
    if signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []):
        # `anfcheck run` ends its workers itself. Their adapters must not inherit the blocked signal.
        signal.signal(signal.SIGINT, lambda number, frame: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    job = msgspec.json.decode(encoded_job, type=Job)
    if Path.cwd() != Path(job.folder):
        with contextlib.suppress(OSError):
            os.chdir(job.folder)
    suite = Suite(
        job, _portions(job, listed_on), lambda result: channel.send(msgspec.json.encode(result)), Channels(*relay)
    )
    channel.setcallback(lambda text: suite.hear_of(msgspec.json.decode(text, type=Found)))
    config.pluginmanager.register(suite)


def _portions(job: Job, listed_on: int) -> list[Portion]:
    return by_property(job, listed_on) if listed_on else whole_items(job)
