"""A request from the text that `notation.show` prints, so that a repro can be edited by hand."""

from ...oracle.runtime.model import RunRequest
from ..programs.parser import parse_steps
from ..programs.syntax import settings
from .validate import validate

_SETTINGS = {
    "schedule": ("([0-9]{1,16}( |$))*", "integers with spaces between them"),
    "delivery": ("mailbox|pairwise", "mailbox or pairwise"),
    "trace": ("yes|no", "yes or no"),
}


def parse_request(text: str) -> RunRequest:
    """A valid request. Raises `Invalid`, with the line where there is one."""
    (program, later_inputs), given = parse_steps(text), settings(text, _SETTINGS)
    last = {name: words[-1].lower() for name, words in given.items() if words}
    request = RunRequest(
        program,
        later_inputs,
        schedule=tuple(map(int, given.get("schedule", ()))),
        delivery="pairwise" if last.get("delivery") == "pairwise" else "mailbox",
        trace=last.get("trace") == "yes",
    )
    validate(request)
    return request
