"""Each script in examples/mindspore still shows its defect."""

import pytest
from finding_scripts import failure_of

from anfcheck.conformance.targets.mindspore.runtime import Runtime
from ci.pages.findings import findings

FINDINGS = {each.path.stem: each for each in findings() if each.path.parent.name == "mindspore"}


@pytest.fixture(scope="module")
def process(installation):
    """The adapter's own, which imports MindSpore once for all the scripts."""
    return Runtime("mindspore", installation).process


@pytest.mark.parametrize("name", FINDINGS)
def test_a_script_shows_its_defect(process, name):
    assert FINDINGS[name].fields["Shows"] in failure_of(process, FINDINGS[name].path)
