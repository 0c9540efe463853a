"""The workarounds of a request to run a program with functions: those of the run, then those of the program."""

from functools import partial

from msgspec.structs import replace

from ...oracle.programs.model import Program
from ...oracle.programs.structured import StructuredRequest
from ...oracle.runtime.model import RunRequest
from ..family import Rewrite
from ..programs import rewrites


def _in_every_step(rewrite: Rewrite[Program], request: RunRequest) -> RunRequest:
    program = rewrite.apply(request.program)
    later = (rewrite.apply(replace(request.program, inputs=inputs)).inputs for inputs in request.later_inputs)
    return replace(request, program=program, later_inputs=tuple(later))


def without_spelling(word: str, request: StructuredRequest) -> StructuredRequest:
    return replace(request, spellings=tuple(one for one in request.spellings if one != word))


REWRITES = (
    Rewrite("mailboxes", "each actor has one mailbox", partial(replace, delivery="mailbox")),
    Rewrite("two-steps", "there are at most two steps", lambda one: replace(one, later_inputs=one.later_inputs[:1])),
    Rewrite("one-step", "there is one step", partial(replace, later_inputs=())),
    Rewrite("no-schedule", "the runtime chooses the order of its moves", partial(replace, schedule=())),
    *(Rewrite(one.name, one.words, partial(_in_every_step, one)) for one in rewrites.REWRITES),
)
