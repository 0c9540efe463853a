"""Adding an operation, or a target."""

import dataclasses
import importlib
import os

import pytest

from anfcheck.api.subject import Subject
from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.vectors.expected import FORMS
from anfcheck.oracle.programs.structured import StructuredRequest
from anfcheck.strategies.components import COMPONENT_OF, COMPONENTS, operations
from support import CHECKOUT, anfcheck
from variants.variant import variants


def lacking(operation):
    """Every place that an operation must be added to, and is not in."""
    component, name = operation.component, operation.name
    properties = [one for one in catalog.properties(component) if not one.id.endswith(".answers")]
    families = [family for family in catalog.families(properties) if family.operation is operation and family.examples]
    offering = [one.name for one in variants(component).values() if operation in one.handlers]
    library = vars(importlib.import_module(f"anfcheck.api.{component}")).values()
    painters = importlib.import_module(f"anfcheck.conformance.reports.pictures.{component}").PAINTERS
    # The notation of blocks is what is sent, instruction for instruction, so a picture would only repeat it.
    is_shown = any(one.case_type in (*painters, StructuredRequest) for one in families)
    places = {
        "its name in strategies/components.py": COMPONENT_OF.get(name) == component,
        f"a family in strategies/{component}/families.py, with a property in properties/{component}": families,
        f"dimensions in strategies/{component}/operations.py": any(family.dimensions for family in families),
        f"a fault in tests/variants/faults/{component}": any(one.startswith("fault/") for one in offering),
        "an implementation in tests/variants/legal": any(one.startswith("legal/") for one in offering),
        "a normal form in conformance/formats/vectors/expected.py": name in FORMS,
        f"a picture in conformance/reports/pictures/{component}.py": is_shown,
        f"a Subject in api/{component}.py": any(
            isinstance(one, Subject) and set(one.families) & {family.id for family in families} for one in library
        ),
        **{
            f"a mention in docs/{page}.md": f"{name}`" in (CHECKOUT / "docs" / f"{page}.md").read_text()
            for page in ("protocol", "library", "vectors", f"rules/{component}")
        },
    }
    return [place for place, present in places.items() if not present]


@pytest.mark.parametrize("name", operations())
def test_an_operation_is_added_everywhere(name):
    assert lacking(operations()[name]) == []


def test_a_half_added_operation_is_told_every_place_that_it_lacks():
    assert len(lacking(dataclasses.replace(operations()["plan"], name="repack"))) == 12


@pytest.mark.parametrize("component", COMPONENTS)
def test_each_component_has_its_module_of_the_pytest_suite(component):
    module = importlib.import_module(f"anfcheck.conformance.test_{component}")
    assert getattr(module, f"test_{component}").component == component


def test_another_package_adds_a_target_through_an_entry_point(tmp_path):
    (info := tmp_path / "acme-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[anfcheck.targets]\nacme = acme_target\nbroken = absent\nvela = absent\n")
    (tmp_path / "acme_target.py").write_text(
        '"""The planner of Acme."""\n'
        "from types import SimpleNamespace\n"
        "from anfcheck.api import somas\n"
        "def load(argument): return SimpleNamespace(name=f'acme {argument}', plan=somas.plan.oracle)\n"
    )
    place = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    assert "PASSED: acme fast" in anfcheck("smoke", "--adapter", "acme/fast", **place).stdout
    listed = dict(
        line.split("\t") for line in anfcheck("list", "adapters", "--only", "somas", **place).stdout.splitlines()
    )
    assert listed["acme"] == "The planner of Acme." and "Unusable" in listed["broken"] and "Vela" in listed["vela"]
    broken = anfcheck("smoke", "--adapter", "broken", **place)
    assert broken.returncode == 2 and "cannot be imported" in broken.stderr
