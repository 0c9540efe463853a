"""The layout, and the docs against the code."""

import ast
import graphlib
import json
import re
import sys

import jsonschema
import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.protocol.lines import opening_lines
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.strategies.components import COMPONENTS
from ci.pages import coverage, generate
from support import CHECKOUT, anfcheck, cases
from variants.variant import variants

LAYERS = ["oracle", "strategies", "properties", "conformance", "api"]
ROOMS = ["common", "protocol", "formats", "targets", "reports", "runner", "cli"]
RUNNER_ROOMS = ["trials", "planning", "failures", "gate", "running", "under_pytest"]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]


def imports_of(path):
    """Dotted names, with ours starting at the layer."""
    package = path.relative_to(CHECKOUT).parent.parts
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            yield from (".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    forbidden = {"anfcheck", *LAYERS[LAYERS.index(layer) + 1 :]}
    for path in (CHECKOUT / layer).rglob("*.py"):
        roots = {name.partition(".")[0] for name in imports_of(path)}
        assert not roots & forbidden or path.name.startswith("test_"), path
        assert layer != "oracle" or roots <= {"oracle", "msgspec", "numpy", *sys.stdlib_module_names}, path


@pytest.mark.parametrize("room", ROOMS)
def test_imports_within_conformance_point_one_way(room):
    later = {f"conformance.{name}" for name in ROOMS[ROOMS.index(room) + 1 :]}
    for path in (CHECKOUT / "conformance" / room).rglob("*.py"):
        assert not {".".join(name.split(".")[:2]) for name in imports_of(path)} & later, path


@pytest.mark.parametrize("room", RUNNER_ROOMS)
def test_imports_within_the_runner_point_one_way(room):
    later = {f"conformance.runner.{name}" for name in RUNNER_ROOMS[RUNNER_ROOMS.index(room) + 1 :]}
    for path in (CHECKOUT / "conformance" / "runner" / room).rglob("*.py"):
        assert not {".".join(name.split(".")[:3]) for name in imports_of(path)} & later, path


def test_the_runner_holds_only_its_rooms():
    entries = (CHECKOUT / "conformance" / "runner").iterdir()
    assert {path.name for path in entries if not path.name.startswith("__")} == set(RUNNER_ROOMS)


def test_there_is_no_import_circle():
    """Imports inside a function, and those for type checking alone, count too."""
    paths = [path for layer in LAYERS for path in (CHECKOUT / layer).rglob("*.py")]
    modules = {
        ".".join(path.relative_to(CHECKOUT).with_suffix("").parts).removesuffix(".__init__"): path for path in paths
    }

    def module_of(name):
        return name if name in modules else name.rpartition(".")[0]

    graph = {name: set(map(module_of, imports_of(path))) - {name} for name, path in modules.items()}
    assert "conformance.formats.artefact" in graph["conformance.formats.cases"]
    graphlib.TopologicalSorter(graph).prepare()


def test_conformance_holds_only_its_rooms_and_the_suite():
    entries = [path for path in (CHECKOUT / "conformance").iterdir() if not path.name.startswith(("__", "py."))]
    assert {path.name for path in entries if not path.name.startswith("test_")} == set(ROOMS)


@pytest.mark.parametrize("component", COMPONENTS)
def test_one_job_has_one_name_in_every_component(component):
    names = {path.stem for path in (CHECKOUT / "strategies" / component).iterdir()}
    assert {"operations", "families", "generate", "validate", "shrink", "notation"} <= names


def test_the_generated_pages_are_current():
    assert [path.name for path, text in generate.pages().items() if path.read_text() != text] == [], "run ci/docs"


def test_every_normative_rule_has_a_property():
    rules = coverage.defined_rules()
    checked = {rule for property in catalog.properties() for rule in property.rules}
    assert sum(rules.values()) > 100
    assert [rule for rule, normative in rules.items() if normative and rule not in checked] == []


def test_every_rule_that_is_cited_is_defined():
    citing = [*catalog.properties(), *(one for name in COMPONENTS for one in variants(name).values())]
    assert {rule for one in citing for rule in one.rules} - set(coverage.defined_rules()) == set()


def test_every_implementation_that_the_docs_name_exists():
    named = {name for page in PAGES for name in re.findall(r"\b(?:fault|legal)/[a-z]+-[a-z0-9-]+", page.read_text())}
    assert named and named - {name for component in COMPONENTS for name in variants(component)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w\- ]", "", one.lower()).replace(" ", "-") for one in headings], (
            link
        )


@pytest.mark.parametrize("component", COMPONENTS)
def test_real_lines_fit_the_json_schema(component):
    schema = json.loads((CHECKOUT / "docs" / "reference" / "messages" / "schema.json").read_text())
    validator, server = jsonschema.Draft202012Validator(schema), Implementation("oracle").server()
    for family in catalog.families(catalog.properties(component)):
        for case in cases(family, 3) if family.examples else ():
            for line in opening_lines(family.operation.name, list(family.requests(case))).splitlines():
                validator.validate(json.loads(line))
                validator.validate(json.loads(server.respond(line)))
    assert not validator.is_valid({"id": 1, "operation": "plan", "request": {"nodes": "many"}})


def test_the_python_adapter_of_the_protocol_page_passes(tmp_path):
    (source,) = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs" / "protocol.md").read_text(), re.DOTALL)
    (tmp_path / "mine.py").write_text(source)
    assert anfcheck("run", "--adapter", "mine.py:Planner", "--examples", 50, "-n", 0, cwd=tmp_path).returncode == 0


def test_smoke_shows_the_lines_and_judges_them(tmp_path):
    result = anfcheck("smoke", "--adapter", "oracle", cwd=tmp_path)
    assert result.returncode == 0 and result.stdout.startswith('> {"id":0,"operation":"hello"')
    (tmp_path / "zero.py").write_text("class Zero:\n def plan(self, problem): return dict(offsets=[], footprint=0)\n")
    assert anfcheck("smoke", "--adapter", "zero:Zero", cwd=tmp_path).returncode == 1


def test_list_shows_every_property_and_the_adapters(tmp_path):
    first_column = {line.partition("\t")[0] for line in anfcheck("list", cwd=tmp_path).stdout.splitlines()}
    assert {one.id for one in catalog.properties()} | {"oracle", "mindspore", "vela"} <= first_column
