"""`anfcheck run`."""

from typing import Any

import click

from ..reports import terminal
from ..runner.running.out_folder import settings_of_run
from ..runner.under_pytest import launch
from .flags import by_option, flags


@click.command()
@flags()
def run(**values: Any) -> int:
    """Generate cases and check an implementation.

    Name it with --adapter or --cmd. Every option can also be set under [tool.anfcheck] in pyproject.toml.
    """
    settings = settings_of_run(by_option(values))
    report = launch.run(settings)
    terminal.show(report, settings.out)
    return report.exit_code
