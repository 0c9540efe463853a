"""A program in the notation that failures show it in, copied or written by hand (docs/rules/programs.md)."""

import re
from collections.abc import Mapping

from ...oracle.data import Invalid
from ...oracle.runtime.model import RunRequest
from ...strategies.blocks import parser as blocks
from ...strategies.operation import Support
from ...strategies.programs.syntax import settings
from ...strategies.runtime.families import PROGRAMS, SCHEDULES, STRUCTURED
from ...strategies.runtime.parser import parse_request
from ..common.errors import NoVerdict
from .artefact import Artefact
from .to_blocks import to_blocks

_MARGIN = re.compile(r"^ *\| ?", re.MULTILINE)
"""What a terminal shows before each line of a case."""


def parse(text: str) -> Artefact:
    source = _MARGIN.sub("", text)
    try:
        if settings(source, {"form": ("blocks", "the word `blocks`")}):
            return Artefact(STRUCTURED, blocks.parse(source))
        case = parse_request(source)
    except Invalid as error:
        raise NoVerdict(str(error)) from None
    family = SCHEDULES if case.schedule else PROGRAMS
    return Artefact(family, case, fitted=lambda offered: _for_adapter(Artefact(family, case), offered))


def _for_adapter(written: Artefact, offered: Mapping[str, Support]) -> Artefact:
    """Earlier releases showed programs with blocks in the notation of functions too."""
    case: RunRequest = written.case
    if case.schedule or PROGRAMS.operation.name in offered or STRUCTURED.operation.name not in offered:
        return written
    try:
        STRUCTURED.validate(request := to_blocks(case))
    except Invalid as error:
        raise NoVerdict(f"the adapter takes it as `run_structured`, where it is not valid: {error}") from None
    return Artefact(STRUCTURED, request)
