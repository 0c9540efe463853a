"""junit.xml, summary.md and report.html say the same as the report, and foreign text stays text in each."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from anfcheck.conformance.formats.cases import store
from anfcheck.conformance.formats.failure import Failure
from anfcheck.conformance.reports import junit, markdown, outline, page, terminal
from anfcheck.conformance.reports.model import (
    Change,
    FailureReport,
    FamilyReport,
    KnownReport,
    MeasureReport,
    OperationReport,
    PropertyReport,
    Report,
)
from anfcheck.conformance.reports.outline import by_case
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.out_folder import OutFolder
from anfcheck.oracle.somas.model import Node, Plan, Problem, Tensor
from anfcheck.properties.property import Violation
from anfcheck.strategies.somas.families import PROBLEMS
from support import CHECKOUT, anfcheck, hunt, run_moody

HOSTILE = "<b id=evil>\"'\x1b\x00\ufffe\u202e</svg></pre>]]><script>evil=1</script><img src=x>"
HOSTILE += "\n# h\n```\n` [a](b) *c* | @d &lt;"
FORMS = "junit.xml", "summary.md", "report.html"


def report_of(*properties, exit_code=0, **fields):
    fields = {"implementation": "mine", "command": "run"} | fields
    return Report(version="0", seed=0, exit_code=exit_code, cases=9, seconds=1, properties=properties, **fields)


def verdict(name, verdict, *rules, **fields):
    return PropertyReport(id=f"somas.{name}", verdict=verdict, cases=9, rules=rules, **fields)


def failure(name, *rules, text="x", size=1):
    problem = Problem((Node(0, text), Node(1, text)), (Tensor(size, 0, name=text), Tensor(size, 1, name=text)))
    violation = Violation(text, text, text, details=(text,), marks={"tensors": (0, 1), "running": (0, 1)})
    told = Failure(
        property=f"somas.{name}",
        rules=rules,
        violation=violation,
        notation=(f"the case {text}",),
        features=(text,),
        stderr=text,
        flaky=text,
    )
    return FailureReport(store(PROBLEMS, problem, [Plan((0, 0), size)], told), text, text)


def rendered(form, report):
    return form.render(report, lambda failure: "anfcheck replay it")


def prose(page):
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


MIXED = report_of(
    verdict("a", "passed", "R-1", "R-2", "R-3", "R-10"),
    verdict("b", "failed", "R-4", "R-5", failed=2),
    verdict("c", "unsupported", "R-2", "R-6", reason="the adapter lacks pins"),
    verdict("d", "undecided", "R-3", reason="z3 gave up"),
    verdict("e", "known", "R-7", excused=3),
    verdict("f", "failed", failed=1),
    exit_code=1,
    cases_per_second=41.5,
    failures=(failure("b", "R-4"), failure("f")),
    known=(KnownReport("bug 17", "somas.e", "overlap", 3, 1 / 3, False),),
    measures=(MeasureReport("somas.waste", "", 9, 1.25, 2.5),),
    families=(
        FamilyReport(
            "somas.problems",
            "",
            9,
            {"unions": 4},
            {"firings": 77, "branches taken": 3, "branches not taken": 1},
            {"stretched": 9},
            {"nodes": 310},
            {"streams": 2},
            {"too deep": 3},
            41.5,
        ),
    ),
    operations=(OperationReport("plan", (), ("holes",), {"max_size": 64}),),
)


def test_junit_shows_only_a_pass_as_passed():
    root = ElementTree.fromstring(rendered(junit, MIXED))
    tags = {case.get("name")[-1]: case[0].tag for case in root.iter("testcase")}
    assert tags == {"a": "system-out", "b": "failure", "c": "skipped", "d": "error", "e": "skipped", "f": "failure"}
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["6", "2", "1", None]
    assert sum(int(suite.get("skipped")) for suite in root) == 2
    assert [each.get("message") for each in root.iter("skipped")] == [
        "known: known failures excused 3 of 9 cases",
        "unsupported: the adapter lacks pins",
    ]


@pytest.mark.parametrize("properties", [(), (verdict("a", "passed"),), (verdict("a", "unsupported"),)])
def test_a_run_without_a_verdict_is_green_in_no_form(properties):
    report = report_of(*properties, exit_code=2, problems=("required, but not judged: somas.z",))
    (error,) = ElementTree.fromstring(rendered(junit, report)).iter("error")
    assert error.get("message") == report.problems[0]
    for text in (rendered(markdown, report), prose(rendered(page, report))):
        assert "NO VERDICT" in text and "PASSED" not in text and report.problems[0] in text


def test_a_rule_has_passed_only_if_all_its_properties_have():
    (component,) = outline.components(MIXED)
    assert {verdict: [rule.id for rule in rules] for verdict, rules in component.rules.items()} == {
        "failed": ["R-4"],
        "suspect": ["R-5"],
        "undecided": ["R-3"],
        "known": ["R-7"],
        "unsupported": ["R-6"],
        "partly checked": ["R-2"],
        "passed": ["R-1", "R-10"],
    }


def test_the_summary_and_the_page_give_reasons_shares_and_figures():
    summary, text = rendered(markdown, MIXED), prose(rendered(page, MIXED))
    for wanted in ("the adapter lacks pins", "z3 gave up", "bug 17", "33.3%", "1.250", "holes", "anfcheck replay it"):
        assert wanted in summary and wanted in text, wanted
    for wanted in (
        "9 stretched in one",
        "nodes 310; 75% of 4 branches taken",
        "large in streams",
        "too deep",
        "41.5 cases a second",
    ):
        assert wanted in summary and wanted in text, wanted
    assert "| somas | 9 | 2 | 1 | 1 | 1 | 1 |" in summary
    for wanted in ("unsupported somas.c", "undecided somas.d", "unions 4", "firings 77", "max_size = 64"):
        assert wanted in text, wanted


@pytest.mark.parametrize("form", [junit, markdown, page])
def test_a_case_that_fails_two_properties_is_told_once(form):
    text = rendered(form, MIXED)
    assert text.count("the case x") == 1 and "somas.b" in text and "somas.f" in text


def test_a_wrong_answer_is_told_in_full_however_many_errors_were_found_before_it():
    errors = [failure("answers", size=size) for size in range(2, 70)]
    report = replace(MIXED, failures=(*errors, failure("b", text="silent")))
    told = "\n".join(line.plain for line in terminal.lines(report))
    assert all("the case silent" in text for text in (told, rendered(markdown, report), rendered(page, report)))


def test_thousands_of_failures_keep_each_form_small_and_are_all_counted():
    report = replace(MIXED, failures=tuple(failure("b", size=size) for size in range(1, 2001)))
    for form, rest in ((junit, "1,995 more"), (markdown, "1,992 more"), (page, "1,940 more")):
        text = rendered(form, report)
        assert rest in text and len(text) < 1 << 20


@pytest.fixture(scope="module")
def hostile():
    return report_of(
        verdict(HOSTILE, "failed", HOSTILE, summary=HOSTILE, declined={HOSTILE: 1}),
        verdict("c", "undecided", reason=HOSTILE),
        exit_code=1,
        implementation=HOSTILE,
        problems=(HOSTILE,),
        notes=(HOSTILE,),
        changes=(Change("new", HOSTILE, HOSTILE),),
        replay=HOSTILE,
        failures=(*[failure(HOSTILE, HOSTILE, text=HOSTILE)] * 2, failure("b", text="W" * 5000)),
        known=(KnownReport(HOSTILE, f"somas.{HOSTILE}", HOSTILE, 1, 1, True, HOSTILE),),
        measures=(MeasureReport(HOSTILE, HOSTILE, 1, 1, 1, 2),),
        families=(FamilyReport("somas.problems", HOSTILE, 1, *[{HOSTILE: 1}] * 6),),
        operations=(OperationReport("plan", (), (HOSTILE,), {HOSTILE: 1}),),
    )


@pytest.mark.parametrize("form", [junit, markdown, page])
def test_control_characters_are_spelt_out(hostile, form):
    text = rendered(form, replace(hostile, implementation="\udc80"))
    assert not re.search("[\x00-\x09\x0b-\x1f\ufffe\u202e\udc80]", text) and r"\x1b\x00\ufffe\u202e" in text


def test_hostile_text_stays_text_in_junit(hostile):
    root = ElementTree.fromstring(rendered(junit, hostile).encode())
    assert "<script>evil=1</script>" in root.find(".//failure").text
    assert not {"b", "script", "img"} & {each.tag for each in root.iter()}


def test_hostile_text_stands_only_in_code_in_markdown(hostile):
    blocks = MarkdownIt("commonmark").enable("table").parse(rendered(markdown, hostile))
    tokens = [token for block in blocks for token in block.children or [block]]
    touched = [token.type for token in tokens if re.search(r"evil|@d|\[a\]|^h$", token.content)]
    assert set(touched) == {"code_inline", "fence"} and len(touched) > 10
    assert not {"html_inline", "html_block", "link_open", "em_open"} & {token.type for token in tokens}


PROBE = """<script>addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  all("details").forEach((each) => { each.open = true; });
  const sticksOut = (text) => {
    const inner = text.getBoundingClientRect(), outer = text.closest("svg").getBoundingClientRect();
    return inner.left < outer.left || inner.right > outer.right || inner.top < outer.top || inner.bottom > outer.bottom;
  };
  document.body.textContent = "FACTS" + JSON.stringify({
    evil: "evil" in window,
    foreign: all("b, img, script").length - 1,
    requests: performance.getEntriesByType("resource").length,
    heading: all("h1")[0].textContent,
    drawn: all("svg text").map((text) => text.textContent),
    pictures: all("svg").length,
    cutOff: all("svg text").filter(sticksOut).map((text) => text.textContent),
    unpainted: all("svg text").filter((text) => getComputedStyle(text).fill == "none").length,
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    background: getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0],
  }) + "FACTS";
})</script>"""


@pytest.mark.parametrize(("dark", "width"), [(False, 1200), (True, 500)])
def test_in_a_browser_hostile_text_stays_text_and_everything_fits(hostile, caught, tmp_path, dark, width):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    faults = ("stack-first-in-first-out",), ("labels-goto-takes-last-label",), ("runtime-inverted-id-test", 40)
    failures = (*hostile.failures, *(caught(*fault).failures[0] for fault in faults))
    # Without its policy, so that escaping alone must protect the page, and our probe can run.
    source, policies = re.subn(
        "<meta http-equiv.*", PROBE.replace("\\", "\\\\"), rendered(page, replace(hostile, failures=failures))
    )
    assert policies == 1
    (tmp_path / "page.html").write_text(source, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    command = [
        chromium,
        *(f"--{flag}" for flag in flags.split()),
        "--disable-sync",
        *["--no-sandbox"] * (os.getuid() == 0),
    ]
    command += [f"--user-data-dir={tmp_path / 'profile'}", f"--window-size={width},900", "--dump-dom"]
    command += [f"--blink-settings=preferredColorScheme={int(not dark)}", (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
    facts = json.loads(html.unescape(dom.split("FACTS")[-2]))
    assert (facts["evil"], facts["foreign"], facts["requests"]) == (False, 0, 0)
    assert "<script>evil=1</script>" in facts["heading"] and any("<b id=evil>" in text for text in facts["drawn"])
    assert (facts["pictures"], facts["cutOff"], facts["unpainted"], facts["overflow"]) == (7, [], 0, 0)
    assert (int(facts["background"]) < 128) == dark


def test_run_and_replay_write_every_form_with_a_command_that_replays(tmp_path):
    assert run_moody(tmp_path, "exit", "nasty").returncode == 1
    written = (tmp_path / "anfcheck-out" / "report.html").read_text()
    assert "<svg" in written and "about to misbehave" in written and "<script" not in written
    (command,) = re.findall(r'<pre class="command">(.*)</pre>', written)
    assert anfcheck(*shlex.split(html.unescape(command))[1:], "--out", "again", cwd=tmp_path).returncode == 1
    for folder in ("anfcheck-out", "again"):
        assert ElementTree.parse(tmp_path / folder / "junit.xml").getroot().get("failures") == "1"
        assert html.unescape(command) in (tmp_path / folder / "summary.md").read_text()
    assert command in (tmp_path / "again" / "report.html").read_text()


def test_check_writes_the_page_with_the_clash(tmp_path):
    assert anfcheck("check", CHECKOUT / "examples/plans/illegal.json", "--out", "out", cwd=tmp_path).returncode == 1
    assert "clash: " in (tmp_path / "out" / "report.html").read_text()


def test_a_run_that_is_killed_leaves_nothing_of_an_earlier_green_one(tmp_path):
    OutFolder(Settings(out=str(tmp_path))).save(report_of(verdict("a", "passed")))
    assert all((tmp_path / name).exists() for name in FORMS)
    folder = OutFolder(Settings(out=str(tmp_path)))
    folder.claim()
    folder.save_so_far(report_of(verdict("a", "undecided"), exit_code=2, problems=("interrupted",)))
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "2"
    assert "NO VERDICT" in (tmp_path / "summary.md").read_text() and not (tmp_path / "report.html").exists()


def test_templates_and_drawing_are_imported_only_to_write_the_page():
    room = "anfcheck.conformance.runner.under_pytest"
    modules = f"anfcheck.conformance.cli.main, {room}.plugin, {room}.session"
    script = f"import sys, {modules}; print(sorted({{'jinja2', 'drawsvg'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_a_case_is_told_by_its_cause_and_not_by_a_consequence():
    told = ["stack.frees-what-it-consumed", "stack.last-in-first-out"]
    (shrunk,) = hunt("fault/stack-first-in-first-out", *told, until=told[1:]).failures
    assert shrunk.failure.property == told[1]
    report = hunt("fault/stack-first-in-first-out", *told, until=told, shrinks=False)
    both = sorted(report.failures, key=lambda one: one.failure.property)
    (group,) = by_case(replace(one, repro=replace(shrunk.repro, failure=one.failure)) for one in both)
    assert [one.failure.property for one in group] == told[::-1]
