"""Each script of a finding still shows its defect."""

import functools

import pytest
from finding_scripts import bare_process, failure_of

from anfcheck.api.targets import Compiler
from anfcheck.conformance.targets.registry import targets
from ci.pages.findings import findings

COMPILERS = {
    name: target.module.load
    for name, target in targets().items()
    if isinstance(target.module.load, type) and issubclass(target.module.load, Compiler)
}
FINDINGS = {f"{each.path.parent.name}/{each.path.stem}": each for each in findings()}

process_of = functools.lru_cache(maxsize=1)(lambda python, target: bare_process(python, COMPILERS[target].watch))


@pytest.mark.parametrize("name", [name for name in FINDINGS if name.partition("/")[0] in COMPILERS])
def test_a_script_shows_its_defect(installed, name):
    finding, target = FINDINGS[name], name.partition("/")[0]
    assert finding.fields["Shows"] in failure_of(process_of(installed(target), target), finding.path)
