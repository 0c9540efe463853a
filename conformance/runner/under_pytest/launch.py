"""`anfcheck run`: the shipped pytest suite, in a pytest that the user's own set-up cannot sway."""

import contextlib
import os
import signal
import tempfile
from collections.abc import Generator
from pathlib import Path

import psutil
import pytest

from ...reports.model import Report
from ..planning.job import plan
from ..planning.settings import Settings
from ..running.out_folder import OutFolder
from ..running.progress import Display
from . import plugin
from .names import SUITE
from .session import Controller
from .suite import Suite


def run(settings: Settings) -> Report:
    workers = _workers(settings)
    with OutFolder(settings).starting():
        job = plan(settings, len(settings.tx) or workers)
    controller = Controller(job)
    controller.begin()
    display = Display(controller.scoreboard)
    controller.on_progress = display.update
    try:
        if job.items:
            _pytest(controller, settings, min(workers, len(job.items)))
    except KeyboardInterrupt:
        controller.scoreboard.interrupted = True
    finally:
        display.close()
        _end_workers()
    return controller.finish()


def _workers(settings: Settings) -> int:
    if settings.implementation and settings.implementation.in_process:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores if settings.workers is None else max(1, settings.workers)


class _Bare:
    """Registers the controller, and keeps what went wrong inside pytest, which has no terminal to tell it on."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.pluginmanager.register(self._controller, "anfcheck-controller")
        config.pluginmanager.register(
            Suite(self._controller.scoreboard.job, self._controller.portions, self._controller.receive)
        )

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionstart(self) -> Generator[None, None, None]:
        """The workers start now, and inherit the blocked signal. Ctrl-C would make a starting one print a traceback."""
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)

    def pytest_keyboard_interrupt(self) -> None:
        _end_workers()

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self._controller.trouble(f"pytest stopped, with {excinfo.exconly().splitlines()[-1]}")
        return True


def _pytest(controller: Controller, settings: Settings, workers: int) -> None:
    for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(variable, None)
    os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(Path(settings.out, ".hypothesis").resolve()))
    arguments = [f"--config-file={os.devnull}", f"--rootdir={os.sep}", "--noconftest", "--disable-plugin-autoload"]
    arguments += [
        "--import-mode=importlib",
        "--capture=no",
        "--assert=plain",
        "-p",
        "xdist.plugin",
        "-p",
        plugin.__name__,
    ]
    arguments += [f"-pno:{name}" for name in ("terminal", "cacheprovider", "faulthandler", "logging", "warnings")]
    if settings.tx:
        # A lost remote worker cannot be started again from here.
        arguments += ["--dist=load", "--max-worker-restart=0", *(f"--tx={spec}" for spec in settings.tx)]
    elif workers > 1:
        arguments += [f"--numprocesses={workers}"]
    with tempfile.TemporaryDirectory() as scratch:
        arguments += ["--maxschedchunk=1", f"--basetemp={Path(scratch, 'pytest')}", "--pyargs"]
        components = dict.fromkeys(portion.family.partition(".")[0] for portion in controller.portions)
        arguments += [f"{SUITE}.test_{component}" for component in components]
        pytest.main(arguments, plugins=[_Bare(controller)])


def _end_workers() -> None:
    """After an interrupt a worker may still be waiting for a reply. Its guardian then ends its adapter."""
    descendants = psutil.Process().children(recursive=True)
    for worker in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            if os.getpgid(worker.pid) == os.getpgrp():
                worker.kill()
    psutil.wait_procs(descendants, timeout=3)
