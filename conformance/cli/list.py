"""`anfcheck list`."""

from collections.abc import Iterable, Iterator
from typing import Any

import click
from rich.table import Table
from rich.text import Text

from ...strategies.components import COMPONENTS, operations
from ..common import catalog
from ..common.text import plain
from ..reports import terminal
from ..targets.registry import targets
from ..targets.wrong_planner import OneTimeLine
from .flags import flags, settings_from

_TOPICS = ("properties", "adapters", "features", "faults")


@click.command("list")
@click.argument("topic", required=False, type=click.Choice(_TOPICS, case_sensitive=False))
@flags("only", "properties")
def list_(topic: str | None, only: tuple[str, ...], **values: Any) -> int:
    """Show the properties and the built-in adapters.

    With a topic, show that alone. `features` are what an adapter may declare; `faults` are the known-wrong
    implementations.
    """
    catalog.import_users(settings_from(values).properties)
    properties = catalog.matching(only) if only else catalog.properties()
    components = [name for name in COMPONENTS if any(one.id.startswith(f"{name}.") for one in properties)]
    if topic in (None, "properties"):
        rows = ((one.id, f"{one.level} {one.basis}", " ".join(one.rules), one.summary) for one in properties)
        _table(("property", "level", "rules", "what it says"), rows)
    if topic in (None, "adapters"):
        _table(("--adapter", "what it is"), _adapters())
    if topic == "features":
        declarable = (
            (operation.name, name, meaning)
            for operation in operations(*components).values()
            for name, meaning in {**operation.features, **operation.limits}.items()
        )
        _table(("operation", "feature or limit", "meaning"), declarable)
    if topic == "faults":
        _table(("--adapter", "what is wrong"), _faults())
    return 0


def _adapters() -> Iterator[tuple[str, str]]:
    yield "oracle", "The reference implementation of every operation."
    yield from ((name, target.summary) for name, target in targets().items())
    yield from _faults()


def _faults() -> Iterator[tuple[str, str]]:
    yield OneTimeLine.name, f"A planner with a deliberate bug. {OneTimeLine.__doc__}"


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> None:
    """A table on a terminal; elsewhere a line per row, with tabs, for grep and cut."""
    console = terminal.console()
    if not console.is_terminal:
        click.echo("\n".join(plain("\t".join(row)) for row in rows))
        return
    table = Table(*headings, box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    console.print(table, soft_wrap=False)
    console.print()
