"""`anfcheck run`."""

from typing import Any

import click

from ..reports import terminal
from ..runner.under_pytest import launch
from .flags import flags, settings_from


@click.command()
@flags()
def run(**values: Any) -> int:
    """Generate cases and check an implementation.

    Name it with --adapter or --cmd. Every option can also be set under [tool.anfcheck] in pyproject.toml.
    """
    settings = settings_from(values)
    report = launch.run(settings)
    terminal.show(report, settings.out)
    return report.exit_code
