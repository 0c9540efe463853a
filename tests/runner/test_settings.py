"""Flags and `[tool.anfcheck]`."""

import subprocess

import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.common.text import plain, shell_line
from anfcheck.conformance.runner.planning.selection import select
from anfcheck.conformance.runner.planning.settings import resolve
from support import CHECKOUT, anfcheck, hunt


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("1.5s", 1.5), ("10m", 600), ("10 MIN", 600), ("1h30m", 5400)]
)
def test_durations(text, seconds):
    assert resolve({"for": text}).duration == seconds


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"for": "soon"}, "--for: 'soon' is not a time"),
        ({"for": "0"}, "above 0"),
        ({"timeout": "-1"}, "--timeout"),
        ({"timeout": "nan"}, "--timeout"),
        ({"examples": "0"}, "from 1"),
        ({"examples": "9" * 30}, "from 1"),
        ({"seed": "x"}, "or `random`"),
        ({"shard": "0/2"}, "I/N"),
        ({"workers": "many"}, "or `auto`"),
        ({"cmd": "'open"}, "balanced quotes"),
        ({"cmd": " "}, "--cmd"),
        ({"cmd": "a", "adapter": "b"}, "not both"),
        ({"for": "1m", "examples": "5"}, "not both"),
        ({"cmd": "a", "in-process": True}, "--in-process"),
        ({"limit": ["1.5"]}, "ID=NUMBER"),
        ({"limit": ["somas.no-live-overlap=1"]}, "not a measure"),
        ({"only": ["somas.no-live-overlop"]}, "did you mean somas.no-live-overlap"),
        ({"require": ["nothing*"]}, "no property matches"),
    ],
)
def test_a_bad_setting_names_itself(flags, message):
    with pytest.raises(NoVerdict, match=message):
        select(resolve(flags))


def test_flags_win_over_the_nearest_table_whose_paths_are_its_own(tmp_path, monkeypatch):
    table = '\ufeff[tool.anfcheck]\r\ncmd = "./a"\r\nknown = "k.json"\r\nonly = "stack"\r\nshrink_for = 5\r\nn = 3\r\n'
    (tmp_path / "pyproject.toml").write_text(table)
    (tmp_path / "below").mkdir()
    (tmp_path / "below" / "pyproject.toml").write_text('[project]\nname = "bindings"\n[tool.ruff]\n')
    monkeypatch.chdir(tmp_path / "below")
    filed = resolve({})
    assert (filed.implementation.cmd, filed.implementation.folder) == ("./a", str(tmp_path))
    assert (filed.known, filed.only, filed.shrink_for, filed.workers) == ("../k.json", ("stack",), 5, 3)
    flagged = resolve({"adapter": "oracle", "only": ("anf",)})
    assert (flagged.implementation.cmd, flagged.implementation.folder, flagged.only) == ("", None, ("anf",))


@pytest.mark.parametrize(
    ("line", "message"),
    [("exampels = 3", "did you mean `examples`"), ('strict = "yes"', "true or false"), ("seed = [", "cannot read")],
)
def test_a_bad_table_is_refused(tmp_path, line, message):
    (tmp_path / "pyproject.toml").write_text(f"[tool.anfcheck]\n{line}\n")
    with pytest.raises(NoVerdict, match=message):
        resolve({})


def test_a_printed_command_keeps_its_words():
    words = ["a b", "it's", "$(x)", "line\nbreak\x1b[2J", "é\\", ""]
    line = shell_line(["printf", "%s\\0", *words])
    assert plain(line) == line and "\n" not in line
    assert subprocess.run(["bash", "-c", line], capture_output=True, text=True).stdout.split("\0")[:-1] == words


def test_only_and_require_in_the_table_do_not_bind_given_files(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.anfcheck]\nonly = ["stack"]\nrequire = ["stack"]\n')
    plan = CHECKOUT / "examples" / "plans" / "illegal.json"
    assert anfcheck("check", plan, cwd=tmp_path).returncode == 1
    assert anfcheck("replay", plan, "--adapter", "oracle", cwd=tmp_path).returncode == 0
    assert anfcheck("replay", plan, "--adapter", "oracle", "--require", "stack", cwd=tmp_path).returncode == 2


@pytest.mark.parametrize(
    ("flags", "problems"),
    [
        ({"only": ["somas.in-bounds"]}, ()),
        ({"only": ["somas.in-bounds", "somas.[cp]*"]}, ("required, but not judged: somas.pins-kept",)),
        ({"only": ["somas.in-bounds"], "require": ["stack.answers"]}, ("required, but not judged: stack.answers",)),
    ],
)
def test_the_flag_only_narrows_what_the_table_requires(tmp_path, flags, problems):
    (tmp_path / "pyproject.toml").write_text('[tool.anfcheck]\nrequire = ["stack", "somas"]\n')
    settings = resolve(flags)
    narrowed = {"require": settings.require, "require_within_only": settings.require_within_only}
    assert hunt("legal/somas-microcontroller", *settings.only, examples=5, **narrowed).problems == problems


@pytest.mark.parametrize("name", ["tool.anfchek", "tool.AnfCheck", "tool.anf-check", "tools.anfcheck", "anfcheck"])
def test_a_misspelt_table_is_refused(tmp_path, name):
    (tmp_path / "pyproject.toml").write_text(f'[{name}]\ncmd = "./mine"\n')
    with pytest.raises(NoVerdict, match=rf"\[{name}\] would not be read; did you mean \[tool.anfcheck\]"):
        resolve({})


def test_the_tables_of_other_tools_are_left_alone(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.anycheck]\nlevel = 1\n[tool.mypy]\nstrict = true\n")
    assert not resolve({}).strict
