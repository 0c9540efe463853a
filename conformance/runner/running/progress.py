"""How far a run has come: a bar on a terminal, and now and then a plain line anywhere else."""

import time

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from ...common.text import counted, one_line
from ...reports import terminal
from ..gate import demands
from .scoreboard import Scoreboard

_SECONDS_BETWEEN_LINES = 10


class Display:
    def __init__(self, scoreboard: Scoreboard) -> None:
        self._scoreboard = scoreboard
        self._started = self._last_line = time.monotonic()
        self._planned = sum(item.batch.cases if item.batch else 1 for item in scoreboard.job.items)
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=terminal.console(),
            transient=True,
        )
        self._task = self._bar.add_task("starting", total=1)
        settings = scoreboard.job.settings
        # A debugger needs the terminal for itself.
        self._live = self._bar.console.is_interactive and not (
            settings.implementation and settings.implementation.in_process
        )
        terminal.say(f"Checking {one_line(scoreboard.job.greeting.name, 100)}, seed {settings.seed}")
        for warning in demands.warnings(scoreboard.job):
            terminal.warn(warning)
        if self._live:
            self._bar.start()

    def update(self, failures: int) -> None:
        now, cases, duration = time.monotonic(), self._scoreboard.cases, self._scoreboard.job.settings.duration
        share = min(1, (now - self._started) / duration if duration else cases / max(1, self._planned))
        state = f"{counted(cases, 'case')}, {counted(failures, 'failure')}"
        if self._live:
            self._bar.update(self._task, completed=share, description=state)
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            terminal.say(f"{share:4.0%}  {state}")

    def close(self) -> None:
        if self._live:
            self._bar.stop()
