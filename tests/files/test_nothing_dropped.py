"""No file is left out of a verdict in silence, and no command writes over a file that is not its own."""

import gzip
import json
import os
import shlex
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

from anfcheck.conformance.cli.replacing import require_room_for_repro
from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.reading import read
from anfcheck.conformance.targets.implementation import Implementation
from support import CHECKOUT

GOOD = "id,lower,upper,size,offset\na,0,5,8,0\nb,0,5,8,8\n"
BAD = GOOD.replace("8,8", "8,0")
PROBLEM = "id,lower,upper,size\na,0,5,8\nb,0,5,16\n"
ILLEGAL = (CHECKOUT / "examples/plans/illegal.json").read_text()
ORACLE = ("--adapter", "oracle", "--in-process")
COLUMNS = ["born=lower", "dies=upper", "Place=offset", "stream=ignore"]
MEASURE = "somas.footprint-over-optimum"
VECTORS = "v/somas.small-problems.json"


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def replies(cli):
    """Vectors in v/, with the oracle's replies in good.txt, and in bad.txt the same with every offset 0."""
    assert cli("vectors", "v", "--only", "somas.no-live-overlap", "--examples", 8)[0] == 0
    server = Implementation("oracle").server()
    lines = [json.loads(server.respond(line)) for line in Path(VECTORS).with_suffix(".requests.jsonl").open("rb")]
    write({"good.txt": "\n".join(map(json.dumps, lines))})
    for line in lines[1:]:
        if "result" in line:
            line["result"]["offsets"] = [0] * len(line["result"]["offsets"])
    write({"bad.txt": "\n".join(map(json.dumps, lines))})


def test_every_file_of_replies_is_judged(cli, replies):
    assert cli("check", VECTORS, "good.txt")[0] == 0
    for first, second in [("bad.txt", "good.txt"), ("good.txt", "bad.txt")]:
        code, output = cli("check", VECTORS, first, VECTORS, second)
        assert code == 1 and "with bad.txt" in output
    assert cli("check", VECTORS, "good.txt", "bad.txt")[0] == 2
    Path("good.txt").rename(Path(VECTORS).with_suffix(".replies.jsonl"))
    assert cli("check", VECTORS, "bad.txt", VECTORS)[0] == 1


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("b.tsv", BAD.replace(",", "\t"), 1),
        ("b.txt", BAD, 1),
        ("b", BAD.replace("\n", "\r"), 1),
        ("deep/er/b.CSV", BAD, 1),
        ("report.json", ILLEGAL, 1),
        ("b.csv", "", 2),
        ("b.csv", BAD.encode("utf-16"), 1),
        ("b.txt", BAD.encode("utf-16"), 1),
        ("b.csv", BAD.replace("offset", "byteOffset"), 1),
        ("b.csv", BAD.replace("offset", "place"), 2),
        ("b.csv", BAD.replace("lower,upper,size", "born,dies,length"), 2),
        ("b.txt", BAD.replace("upper", "dies"), 2),
        ("b.csv", BAD.replace("8,0\n", "8,\n"), 2),
        ("b.csv", BAD.replace("8,0\n", "8,\n", 1), 2),
        ("b.csv", BAD[:11], 2),
        ("CPU_somas_tensor_offset_0.ir", "All P", 2),
        ("lost.replies.jsonl", '{"id":0,"result":{}}\n', 2),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_folder_does_not_pass_over_a_bad_plan_or_a_damaged_one(cli, name, content, code):
    write({"d/good.csv": GOOD, f"d/{name}": content})
    found, output = cli("check", "d")
    assert found == code and f"d/{name}" in output


def test_links_in_a_folder_are_followed_and_a_broken_one_is_reported(cli):
    write({"d/good.csv": GOOD, "real/b.csv": BAD})
    Path("d/itself").symlink_to(".")
    assert "(1 case" in cli("check", "d")[1]
    Path("d/link").symlink_to("../real")
    assert cli("check", "d")[0] == 1
    Path("real").rename("gone")
    assert cli("check", "d") == (2, "d/link: No such file or directory")


def test_the_other_files_of_a_folder_are_named(cli):
    others = {"d/b.csv.gz": gzip.compress(BAD.encode()), "d/files.csv": "name,size\nx,1\n", "d/make.log": b"compil\xe9"}
    write({"d/good.csv": GOOD} | others)
    os.mkfifo("d/pipe")
    code, output = cli("check", "d")
    assert code == 0 and f"skipped 4 files with no plan, runtime log or stored case: {', '.join(others)}" in output


def test_no_note_is_cut_off_however_many_files_there_are(cli):
    write({f"d/{number}.csv": GOOD for number in range(25)} | {"d/z.csv": GOOD})
    assert "d/z.csv: footprint 16 bytes" in cli("check", "d")[1]


def test_replay_names_what_it_leaves_in_a_folder_but_not_the_parts_of_a_repro(cli):
    write({"bad.csv": BAD, "d/problem.csv": PROBLEM})
    assert cli("shrink", "bad.csv", "-o", "d/repro.json")[0] == 1
    code, output = cli("replay", "d", *ORACLE)
    assert code == 0 and "skipped 1 file with no stored case (*.json): d/problem.csv\n" in output


@pytest.mark.parametrize(
    "command", [("check",), ("plan",), ("shrink",), ("replay", *ORACLE)], ids=lambda words: words[0]
)
def test_every_command_takes_the_flags_that_settle_a_table(cli, command):
    write({"t.csv": "id,born,dies,size,Place,stream\na,0,never,64,0,0\nb,1,2,64,32,1\n"})
    flags = ["--never-freed=never", *(f"--column={each}" for each in COLUMNS)]
    assert cli(*command, "t.csv", *flags)[0] == (command[0] in ("check", "shrink"))
    assert {cli(*command, "t.csv", *flags[:at], *flags[at + 1 :])[0] for at in range(len(flags))} == {2}


def test_the_command_that_is_printed_reads_the_file_in_the_same_way(cli):
    write({"t.csv": "id,born,dies,size,Place,stream\na,0,-1,64,0,0\nb,1,2,64,32,1\n"})
    flags = ["--lifetimes=inclusive", "--never-freed=-1", *(f"--column={each}" for each in COLUMNS)]
    printed = cli("plan", "t.csv", *flags, "-o", "d/p.csv")[1].splitlines()[-1].split()
    assert printed[3:] == [flag.lower() for flag in flags] and cli(*printed[1:])[0] == cli("check", "d", *flags)[0] == 0


@pytest.mark.parametrize("key", ["format", "size", "footprint"])
def test_json_with_a_key_twice_is_refused(cli, key):
    write(
        {"plan.json": ILLEGAL.replace(f'"{key}":', f'"{key}": {json.dumps("" if key == "format" else 1)}, "{key}":', 1)}
    )
    assert cli("check", "plan.json") == (2, f"plan.json: an object has the key '{key}' twice, and only one can hold")


def test_a_reply_with_a_key_twice_is_refused(cli, replies):
    write({"twice.txt": Path("good.txt").read_text().replace('"offsets"', '"offsets": [], "offsets"')})
    assert "'offsets' twice" in cli("check", VECTORS, "twice.txt")[1]


@pytest.mark.parametrize(
    "content",
    [gzip.compress(GOOD.encode()), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(64)],
    ids=["gzip", "png", "zeros"],  # A gzip header holds the time, and every worker must collect the same ids.
)
def test_a_binary_file_is_told_what_is_read(cli, content):
    write({"plan.bin": content})
    code, output = cli("check", "plan.bin")
    assert code == 2 and "binary file" in output and "a SOMAS dump" in output and "UTF-8" not in output


@pytest.mark.parametrize("command", ["check", "plan", "shrink"])
def test_a_name_cannot_act_on_the_terminal_or_forge_a_line(cli, command):
    name = "\x1b[2J\x9b\nPASSED"
    table = BAD.replace("a,", f'"{name}",')
    invalid = {"nodes": [{}], "tensors": [{"size": -1, "producer": 0, "name": name}]}
    write({"a.csv": table, "b.csv": table + "c,0,1,1,\n", "c.json": json.dumps(invalid)})
    assert read(Path("a.csv")).case.tensors[0].name.isprintable()
    for file in ("a.csv", "b.csv", "c.json"):
        output = cli(command, file)[1]
        assert not {"\x1b", "\x9b"} & set(output) and "\nPASSED" not in output


def test_shrink_keeps_the_vectors_and_the_replies_that_it_read(cli, replies):
    before = contents()
    for output in (VECTORS, "v/somas.problems.json", "v/somas.small-problems.requests.json"):
        code, refusal = cli("shrink", f"{VECTORS}#5", "-o", output, *ORACLE)
        assert code == 2 and "would be lost" in refusal
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "output", "theirs", "content"),
    [
        ("shrink", "x.json", "x.json", '{"name": "mine"}'),
        ("shrink", "x.json", "x.json", ILLEGAL),
        ("shrink", "x.json", "x.jsonl", '{"id":0,"operation":"hello"}\n'),
        ("plan", "x.json", "x.json", '{"name": "mine"}'),
        ("plan", "x.png", "x.png", b"\x89PNG"),
        ("plan", "x.csv", "x.csv", "step,seconds\n1,2\n"),
        ("plan", "x.csv", "x.csv", PROBLEM),
        ("plan", "x.csv", "x.csv", GOOD.replace("8,8", "8,64")),
    ],
    ids=range(8),
)
def test_a_file_that_we_did_not_write_is_kept(cli, command, output, theirs, content):
    write({"bad.csv": BAD, theirs: content})
    before = contents()
    code, refusal = cli(command, "bad.csv", "-o", output)
    assert code == 2 and refusal.startswith(f"{theirs} holds something else") and contents() == before


@pytest.mark.parametrize(("command", "output"), [("shrink", "x.json"), ("plan", "x.json"), ("plan", "x.csv")])
def test_a_command_replaces_what_it_wrote_for_another_input(cli, command, output):
    write({"one.csv": BAD, "two.csv": BAD.replace("b,0,5,8", "c,0,5,24"), output: ""})
    assert cli(command, "one.csv", "-o", output)[0] < 2
    first = Path(output).read_text()
    assert cli(command, "two.csv", "-o", output)[0] < 2 and Path(output).read_text() != first


def test_a_script_beside_a_repro_is_replaced_only_if_it_is_that_repros(cli):
    target = SimpleNamespace(extra=lambda name: lambda operation, request, failure: {".py": "# ours\n"})
    write({"bad.csv": BAD, "x.py": "# ours\n"})
    cli("shrink", "bad.csv", "-o", "x.json")
    require_room_for_repro(Path("x.json"), Path("bad.csv"), read(Path("bad.csv")), target)
    write({"x.py": "# mine\n"})
    with pytest.raises(NoVerdict, match=r"x\.py holds something else"):
        require_room_for_repro(Path("x.json"), Path("bad.csv"), read(Path("bad.csv")), target)


def test_a_stored_plan_in_a_folder_is_judged_under_any_name(cli):
    write({"d/good.csv": GOOD, "d/plan.out": ILLEGAL})
    assert cli("check", "d")[0] == 1


@pytest.mark.parametrize("words", [("check", ""), ("check", "good.csv", "--out", ""), ("vectors", "")])
def test_an_empty_path_is_not_the_current_folder(cli, words):
    write({"good.csv": GOOD})
    with pytest.raises(click.BadParameter, match="empty"):
        cli(*words)


def test_a_limit_on_a_measure_that_is_not_taken_gives_no_verdict(cli):
    write({"good.csv": GOOD})
    code, output = cli("check", "good.csv", "--limit", f"{MEASURE}=0.5")
    assert code == 2 and f"not judged: {MEASURE}" in output
    write({"pyproject.toml": f'[tool.anfcheck]\nlimit = ["{MEASURE}=0.5"]\n'})
    assert cli("check", "good.csv")[0] == 0, "that limit is for runs"


def test_the_command_that_replay_prints_fails_as_replay_did(cli):
    problem = {"nodes": [{}] * 3, "tensors": [{"size": 8, "producer": at, "consumers": [at + 1]} for at in (0, 1)]}
    write({"p.json": json.dumps({"format": "anfcheck-case/2", "family": "somas.small-problems", "case": problem})})
    code, output = cli("replay", "p.json", *ORACLE, "--limit", f"{MEASURE}=0.5", "--strict")
    printed = shlex.split(output.splitlines()[-1])[1:]
    assert code == 1 and "--strict" in printed and cli(*printed, "--in-process")[0] == 1


@pytest.mark.parametrize("command", [("check",), ("replay", *ORACLE)])
def test_a_file_that_cannot_be_read_leaves_no_green_report(cli, command):
    write({"good.csv": GOOD})
    assert cli(*command, "good.csv", "--out", "out")[0] == 0
    code, refusal = cli(*command, "absent.csv", "--out", "out")
    report = json.loads(Path("out/report.json").read_text())
    assert (code, report["exit_code"], report["command"], report["problems"]) == (2, 2, command[0], [refusal])


def test_plan_takes_one_case_of_vectors(cli):
    vectors = CHECKOUT / "tests/stored/0.3.0/vectors/somas.problems.json"
    assert cli("plan", vectors) == (2, f"{vectors} holds 2 cases; name one, such as {vectors}#1")
    assert cli("plan", f"{vectors}#1", "-o", "plan.json")[0] == 0 and cli("check", "plan.json")[0] == 0
