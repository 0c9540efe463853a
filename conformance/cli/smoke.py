"""`anfcheck smoke`."""

from typing import Any

import click

from ...properties.property import Undecided, Violation
from ...strategies.choices import SimplestChoices
from ...strategies.components import COMPONENT_OF, operations_named
from ...strategies.operation import AnyOperation, Support
from ..common import catalog
from ..common.errors import NoVerdict
from ..common.text import one_line
from ..protocol.child import NoReply
from ..protocol.client import Client
from ..reports import terminal
from ..runner.planning.selection import lacks
from ..runner.trials.judging import judges_for, run_case
from .flags import IMPLEMENTATION, flags, settings_from


@click.command()
@flags(*IMPLEMENTATION)
def smoke(**values: Any) -> int:
    """Try one trivial case per operation, and show the lines exchanged."""
    settings = settings_from(values)
    implementation = settings.named()
    with Client(implementation, settings.timeout) as client:
        client.on_exchange = lambda arrow, line: terminal.say(
            f"{arrow} {one_line(line.decode(errors='replace').strip(), 4000)}"
        )
        greeting = client.greeting
        offered = operations_named(greeting.operations).values()
        if prepare := implementation.extra("prepare"):
            prepare([operation.name for operation in offered])
        codes = [_try(client, operation, greeting.operations[operation.name]) for operation in offered]
        ending = _end(client)
    if not codes:
        raise NoVerdict(f"the adapter offers none of the operations {', '.join(COMPONENT_OF)}")
    code = 1 if ending or 1 in codes else max(codes)
    word = ("PASSED", "FAILED", "NO VERDICT")[code]
    terminal.say(
        f"{word}: {one_line(greeting.name, 100)}: {codes.count(0)} of {len(codes)} operations answered rightly"
    )
    return code


def _end(client: Client) -> int:
    try:
        client.end()
    except NoReply as ending:
        _show_stderr(client)
        terminal.say(f"FAILED: {ending.seen}", "bold red")
        return 1
    return 0


def _show_stderr(client: Client) -> None:
    for line in client.take_stderr().splitlines()[-12:]:
        terminal.say(f"stderr | {one_line(line)}")


def _try(client: Client, operation: AnyOperation, support: Support) -> int:
    """The exit code for one operation, on its example or, where that is out of reach, on a family's simplest case."""
    required = [one for one in catalog.properties(operation.component) if one.level == "required"]
    families = [
        family
        for family in catalog.families(one for one in required if not one.id.endswith(".answers"))
        if family.operation is operation and family.examples and not lacks(family, {operation.name: support})
    ]
    examples = [(family, operation.example) for family in families if family.case_type is operation.request_type]
    simplest = [(family, family.build(SimplestChoices(), support)) for family in families]
    usable = [
        (family, case)
        for family, case in examples + simplest
        if family.valid(case) and not family.beyond(case, support)
    ]
    if not usable:
        terminal.say(f"{operation.name}: no case lies within what the adapter declares")
        return 2
    family, case = usable[0]
    judgements = judges_for(family, required, support, {}).judge(run_case(client, family, case))
    _show_stderr(client)
    code = 0
    for id, judgement in judgements.items():
        if isinstance(judgement, Violation):
            code = 1
            terminal.say(f"FAILED {id}: {judgement.kind}", "bold red")
            terminal.say(f"  required: {one_line(judgement.required)}\n  seen:     {one_line(judgement.seen)}")
        elif isinstance(judgement, Undecided):
            code = code or 2
            terminal.say(f"undecided {id}: {one_line(judgement.reason)}")
    terminal.say(f"{operation.name}: {'not ok' if code else 'ok'}")
    return code
