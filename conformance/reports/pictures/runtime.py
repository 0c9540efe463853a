"""`runtime`: the graph of a program with functions and, where an event is at fault, that part of the trace.

A program with blocks has no picture, since its notation shows just what was sent.
"""

import re
from collections.abc import Iterator
from textwrap import wrap

from ....oracle.programs.model import FunctionId
from ....oracle.runtime.model import Called, Event, Popped, Pushed, Returned, RunRequest, RunResult
from ....properties.runtime.wording import named
from ....strategies.programs.notation import function_names
from ...common.text import one_line
from . import listing, programs
from .canvas import Picture
from .scene import Scene, cropped, window

_MOST_EVENTS = 24
_MOST_REMARKS = 6


def paint(scene: Scene) -> Iterator[Picture]:
    yield programs.paint(scene.case.program, _suspects(scene))
    result = scene.reply(RunResult)
    for violation in scene.violations:
        if found := re.search(r"\bevent (\d{1,18})", "\n".join([violation.seen, *violation.details])):
            later = re.search(r"\) in step (\d{1,18})", violation.seen)
            event, step = int(found[1]), int(later[1]) - 1 if later else 0
            if result and 0 <= step < len(result.steps) and event < len(result.steps[step].trace):
                yield _trace(scene.case, result.steps[step].trace, event)
                return


def _suspects(scene: Scene) -> dict[FunctionId, list[str]]:
    """The functions in which the explanation places an actor, a site or a stack, each with what it says first."""
    numbers = {name: number for number, name in enumerate(function_names(scene.case.program))}
    found: dict[FunctionId, list[str]] = {}
    for line in (line for violation in scene.violations for line in (violation.seen, *violation.details)):
        words = re.findall(r"\b[a-z][\w.]*(?<!\.)\b(?![\w(])", line[:1000])
        if (number := next((numbers[word] for word in words if word in numbers), None)) is not None:
            found.setdefault(number, wrap(line[:1000], 34, max_lines=_MOST_REMARKS, placeholder=" ..."))
    return found


def _trace(request: RunRequest, trace: tuple[Event, ...], marked: int) -> Picture:
    """Memory events far outnumber the rest, so only those of the marked event's tensor are kept."""
    tensor = getattr(trace[marked], "tensor", None)
    kept = [position for position, event in enumerate(trace) if getattr(event, "tensor", tensor) == tensor]
    shown = window(len(kept), [kept.index(marked)], _MOST_EVENTS)
    rows = []
    for position in kept[shown.start : shown.stop]:
        event = trace[position]
        cells = str(position), str(event.__struct_config__.tag), one_line(named(_subject(event)[:300], request), 100)
        style = "wrong" if position == marked else "focus" if hasattr(event, "tensor") else ""
        rows.append(listing.Row(cells, style, style))
    left_out = "memory events" if tensor is None else "the events of other tensors"
    caption = f"The runtime's trace, without {left_out}." + cropped(shown, len(kept), "such events", 1)
    return listing.draw(("event", "", ""), rows).picture(caption)


def _subject(event: Event) -> str:
    if isinstance(event, Called | Returned):
        return event.site
    if isinstance(event, Pushed | Popped):
        return f"entry {event.entry}, {event.stack}{f' ({event.slot})' if event.slot else ''}"
    return f"tensor {event.tensor}"


PAINTERS = {RunRequest: paint}
