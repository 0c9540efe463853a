"""Each fault about a hazard is wrong on a small program written for it, on which the right machine is right."""

import re
from pathlib import Path

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.properties.property import Violation
from anfcheck.strategies.blocks.parser import parse
from anfcheck.strategies.runtime.operations import RUN_STRUCTURED
from variants.variant import variants

_, *PARTS = re.split(r"^=== (.*)\n", Path(__file__).with_name("hazards.txt").read_text(), flags=re.MULTILINE)
PROGRAMS = {f"fault/runtime-hazard-{name}": source for name, source in zip(PARTS[::2], PARTS[1::2], strict=True)}


def failed(name, request):
    outcome = [variants("runtime")[name].handlers[RUN_STRUCTURED](request)]
    judges = [one for one in catalog.properties("runtime") if catalog.family("runtime.structured") in one.families]
    return {one.id for one in judges if isinstance(one.judge(request, outcome), Violation)}


@pytest.mark.parametrize("name", [name for name in variants("runtime") if "-hazard-" in name])
def test_a_small_program_shows_the_fault(name):
    request = parse(PROGRAMS[name])
    assert failed("legal/runtime-blocks", request) == set()
    assert failed(name, request) == set(variants("runtime")[name].caught_by)
    assert len([each for function in request.functions for each in function.walk()]) <= 16
