"""`anfcheck vectors`, what it expects, and `check` and `replay` on what it writes."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.reading import read_all
from anfcheck.conformance.formats.vectors.expected import Question, expected, normal_form
from anfcheck.conformance.runner.planning.selection import families_to_run
from anfcheck.oracle.data import Error, Refusal
from anfcheck.strategies.components import COMPONENTS
from support import ANFCHECK, CHECKOUT, anfcheck, cases
from variant_adapters import adapter
from variants.variant import variants

FAMILY = "stack.interleaving"
ONE_FAMILY = ("--only", "stack.steps-are-isolated", "--examples", 4)


def as_json(value):
    """To a reader of JSON, 3.0 is 3, but true is not 1."""
    whole = json.loads(json.dumps(value), parse_float=lambda text: int(float(text)) if text.endswith(".0") else text)
    return json.dumps(whole)


def mismatches(variant, strict, count):
    """For each expected entry, within what the variant declares: None if it holds, and otherwise what differs."""
    for operation, handler in variant.handlers.items():
        support = variant.supports.get(operation, operation.full_support)
        for family in families_to_run(catalog.properties(operation.component), strict):
            if family.operation is not operation or not all(map(support.has, family.needs)):
                continue
            for case in cases(family, count, support=support):
                for request in () if family.beyond(case, support) else family.requests(case):
                    question = Question(family, case, request, strict)
                    try:
                        reply = handler(request)
                    except Refusal as refusal:
                        reply = Error(refusal.kind)
                    form = normal_form(question, reply)
                    for key, value in expected(question, support).items():
                        same = as_json(form.get(key)) == as_json(value)
                        yield None if same else f"{family.id} {key}: {form.get(key)}, not {value}\n{family.show(case)}"


def variant(name):
    return variants(name.split("/")[1].split("-")[0])[name]


NAMES = [name for component in COMPONENTS for name in variants(component)]


QUIRKY = [f"fault/{component}-upstream" for component in ("stack", "labels", "anf", "somas")]


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("legal/")] + QUIRKY)
def test_legal_implementations_match_every_expected_value(name):
    """Upstream's quirks are legal too, without `--strict`. Its runtime's hangs are not."""
    found = list(mismatches(variant(name), strict=name.startswith("legal/"), count=40))
    assert len(found) > 40 and not [one for one in found if one][:1]


WRONG = [
    "fault/stack-first-in-first-out",
    "fault/stack-frees-whole-stack",
    "fault/runtime-negative-index",
    "fault/labels-count-is-highest-id",
    "fault/labels-saves-nothing",
    "fault/anf-outputs-reversed",
    "fault/somas-one-time-line",
    "fault/somas-ancestors-direct-only",
    "fault/somas-summary-counts-itself",
    "fault/somas-may-share-any-user",
]


@pytest.mark.parametrize("name", WRONG)
def test_wrong_implementations_mismatch(name):
    assert any(mismatches(variant(name), strict=True, count=100))


def serve(requests, name="oracle"):
    command = [ANFCHECK, "serve", "--adapter", adapter(name)]
    return subprocess.run(command, input=requests.read_bytes(), capture_output=True, check=True).stdout.decode()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    assert anfcheck("vectors", ".", "--strict", "--examples", 4, cwd=folder).returncode == 0
    return folder


@pytest.fixture(scope="module")
def replies(exported):
    return serve(exported / f"{FAMILY}.requests.jsonl").splitlines(keepends=True)


def test_every_family_is_exported_and_every_file_names_its_format(exported):
    families = families_to_run(catalog.properties(), strict=True)
    names = {f"{family.id}{suffix}" for family in families for suffix in (".json", ".requests.jsonl")}
    assert set(contents(exported)) == {"README.md", *names}
    assert all(re.search(rb"anfcheck-(vectors|requests)/1", content[:40]) for content in contents(exported).values())


def test_the_same_seed_gives_the_same_bytes_whatever_else_is_selected(exported, tmp_path):
    anfcheck("vectors", "same", "--strict", "--examples", 4, "--only", "anf", "--only", "stack", cwd=tmp_path)
    assert contents(tmp_path / "same").items() <= contents(exported).items()
    anfcheck("vectors", "other", *ONE_FAMILY, "--seed", 1, cwd=tmp_path)
    name = f"{FAMILY}.requests.jsonl"
    assert contents(tmp_path / "other")[name] != contents(exported)[name]


def test_the_docs_define_every_part(exported):
    page = (CHECKOUT / "docs" / "vectors.md").read_text()
    for path in exported.glob("*.json"):
        forms = [form for case in json.loads(path.read_text())["cases"] for form in case["expected"]]
        assert all(re.search(rf"`{key.split('.')[0]}[.`]", page) for form in forms for key in form)


def test_cases_stay_within_what_the_adapter_declares(tmp_path):
    anfcheck("vectors", ".", "--adapter", adapter("legal/stack-minimal"), "--examples", 20, cwd=tmp_path)
    assert {path.name for path in tmp_path.glob("*.json")} == {"stack.sequence.json", "stack.reordering.json"}
    for case in json.loads((tmp_path / "stack.sequence.json").read_text())["cases"]:
        assert case["features"] == [] and case["limits"]["max_slots"] <= 3
        assert not any(key.startswith(("freed", "retained")) for key in case["expected"][0])


def test_replay_runs_the_vectors_and_names_a_case_that_can_be_shrunk(exported, tmp_path):
    assert anfcheck("replay", exported, "--adapter", "oracle", "--strict", cwd=tmp_path).returncode == 0
    wrong = ("--adapter", adapter("fault/stack-inverted-id-test"))
    anfcheck("vectors", "v", "--only", "stack.fires-exactly-when-ready", "--examples", 10, cwd=tmp_path)
    result = anfcheck("replay", "v", *wrong, cwd=tmp_path)
    assert result.returncode == 1
    name = re.search(r"file: +(v/stack.sequence.json#\d+)", result.stdout)[1]
    assert anfcheck("shrink", name, *wrong, "-o", "small.json", "--shrink-for", 1, cwd=tmp_path).returncode == 1
    assert anfcheck("replay", "small.json", *wrong, cwd=tmp_path).returncode == 1


@pytest.mark.parametrize(
    ("name", "code"), [("oracle", 0), ("legal/stack-minimal", 0), ("fault/stack-inverted-id-test", 1)]
)
def test_check_holds_recorded_replies_to_what_their_greeting_declares(name, code, tmp_path):
    within = ("--adapter", adapter(name), "--only", "stack.fires-exactly-when-ready", "--examples", 10)
    anfcheck("vectors", ".", *within, cwd=tmp_path)
    (tmp_path / "stack.sequence.replies.jsonl").write_text(serve(tmp_path / "stack.sequence.requests.jsonl", name))
    result = anfcheck("check", ".", cwd=tmp_path)
    assert result.returncode == code and "10 cases" in result.stdout


def test_replies_of_an_adapter_without_the_operation_give_no_verdict(exported, tmp_path):
    (tmp_path / "replies").write_text('{"id":0,"result":{"name":"planner","operations":{"plan":{}}}}\n')
    assert anfcheck("check", exported / f"{FAMILY}.json", "replies", cwd=tmp_path).returncode == 2


def read_with(exported, folder, text, given=f"{FAMILY}.json"):
    (folder / f"{FAMILY}.json").write_bytes((exported / f"{FAMILY}.json").read_bytes())
    (folder / f"{FAMILY}.replies.jsonl").write_bytes(text.encode())
    return [artefact.outcome for _, artefact in read_all([folder / name for name in given.split()], recorded=True)]


def test_replies_are_found_however_they_are_named_and_saved(exported, replies, tmp_path):
    text = "".join(replies)
    clean = read_with(exported, tmp_path, text)
    assert sum(map(len, clean)) == len(replies) - 1
    assert read_with(exported, tmp_path, "\ufeff" + text.replace("\n", "\r\n\r\n").rstrip()) == clean
    assert read_with(exported, tmp_path, text, f"{FAMILY}.replies.jsonl") == clean
    assert read_with(exported, tmp_path, text, f"{FAMILY}.json#2") == clean[1:2]
    (tmp_path / "elsewhere").write_text(text)
    assert read_with(exported, tmp_path, "", f"{FAMILY}.json elsewhere") == clean


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: [], "no reply with the id 0"),
        (lambda lines: lines[1:], "no reply with the id 0"),
        (lambda lines: lines[:1], "the replies end before it"),
        (lambda lines: lines[:-1], "the replies end before it"),
        (lambda lines: lines[:2] + lines[3:], "no reply with the id 2"),
        (lambda lines: [*lines[:-1], lines[-1][:-5]], "not a reply"),
        (lambda lines: lines + lines[-1:], "each must come once"),
        (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], "line 3: the id 1 follows 2"),
        (lambda lines: [*lines, '{"id":999,"result":{}}'], "no request has the id 999"),
        (lambda lines: [lines[0], "starting\n", *lines[1:]], "line 2: not a reply"),
        (lambda lines: [lines[0], '{"id":1}\n', *lines[2:]], "line 2: Expected exactly one"),
        (lambda lines: [lines[0], '{"id":1,"result":{"reactions":3}}\n', *lines[2:]], "line 2: not a reply"),
        (lambda lines: ['{"id":0,"error":{"kind":"no"}}\n', *lines[1:]], "refused the greeting"),
        (lambda lines: ['{"id":0,"operation":"hello"}\n'], "a request, not a reply"),
    ],
)
def test_spoilt_replies_never_pass(exported, replies, tmp_path, spoil, cause):
    with pytest.raises(NoVerdict, match=cause):
        read_with(exported, tmp_path, "".join(spoil(replies)))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "has no replies"),
        (f"{FAMILY}.requests.jsonl", "requests say nothing alone"),
        ("README.md#1", "only vectors have numbered cases"),
    ],
)
def test_a_wrong_file_gets_its_cause(exported, name, cause):
    with pytest.raises(NoVerdict, match=cause):
        list(read_all([exported / name], recorded=True))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda vectors: vectors | {"format": "anfcheck-vectors/2"}, "needs a newer anfcheck"),
        (lambda vectors: vectors | {"cases": vectors["cases"][1:]}, "case 1 is out of place"),
        (lambda vectors: vectors | {"cases": []}, "holds no case"),
    ],
)
def test_edited_vectors_are_refused(exported, tmp_path, change, cause):
    (tmp_path / "v.json").write_text(json.dumps(change(json.loads((exported / f"{FAMILY}.json").read_text()))))
    with pytest.raises(NoVerdict, match=cause):
        list(read_all([tmp_path]))


def test_a_case_cut_out_is_a_stored_case(exported, tmp_path):
    path = exported / f"{FAMILY}.json"
    (tmp_path / "one.json").write_text(json.dumps(json.loads(path.read_text())["cases"][2]))
    assert next(read_all([tmp_path]))[1].case == next(read_all([Path(f"{path}#3")]))[1].case


@pytest.mark.parametrize("name", ["README.md", f"{FAMILY}.json", f"{FAMILY}.replies.jsonl"])
def test_nothing_is_written_beside_a_file_that_would_be_lost_or_outdated(name, tmp_path):
    (tmp_path / name).write_text("mine")
    result = anfcheck("vectors", ".", *ONE_FAMILY, cwd=tmp_path)
    assert result.returncode == 2 and name in result.stderr
    assert contents(tmp_path) == {name: b"mine"}


def test_its_own_files_are_replaced_and_others_left(tmp_path):
    anfcheck("vectors", ".", *ONE_FAMILY, cwd=tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    assert anfcheck("vectors", ".", *ONE_FAMILY, "--seed", 5, cwd=tmp_path).returncode == 0
    changed = {name for name, content in contents(tmp_path).items() if content != before[name]}
    assert changed == {f"{FAMILY}.json", f"{FAMILY}.requests.jsonl"}
