"""`replay` and `shrink` on a program in the printed notation."""

import sys
from pathlib import Path

import pytest

from anfcheck.conformance.formats.reading import read
from variant_adapters import adapter

PROGRAM = """\
def f(id, size, n):
    return id * 3 + size - n
def main(x):
    return f(x, x + 2, 5) + pick(x)
def pick(x):
    return x * x
main(3)
"""
ORACLE = ("--adapter", "oracle", "--in-process")
STRUCTURED_ONLY = """
from anfcheck.strategies.runtime.operations import RUN_STRUCTURED

class Compiler:
    supports = {"run_structured": RUN_STRUCTURED.full_support}
    run_structured = staticmethod(RUN_STRUCTURED.reference)
"""


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "# Mine\n\n" + text.rstrip(),
        lambda text: "".join(f"    | {line}\n" for line in text.splitlines()),
    ],
)
def test_a_program_reads_the_same_however_it_was_saved_or_copied(cli, save):
    Path("clean.py").write_text(PROGRAM)
    Path("saved.txt").write_bytes(save(PROGRAM).encode())
    assert read(Path("saved.txt")).case == read(Path("clean.py")).case
    assert cli("replay", "saved.txt", *ORACLE)[0] == 0


def test_a_failing_program_is_replayed_and_shrunk(cli):
    source = PROGRAM.replace("x * x", "(f, g)[x - 4](x, 1, 2)")
    Path("p.py").write_text("def g(a, b, c):\n    return a\n" + source)
    wrong = ("--adapter", adapter("fault/runtime-negative-index"), "--in-process")
    assert cli("replay", "p.py", *ORACLE)[0] == 0 and cli("replay", "p.py", *wrong)[0] == 1
    assert cli("shrink", "p.py", *wrong, "-o", "p.json", "--shrink-for", "1")[0] == 1
    failure = read(Path("p.json")).failure
    assert failure.size < failure.original_size


def test_it_is_sent_in_the_form_that_the_adapter_takes(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("structured_only.py").write_text(STRUCTURED_ONLY)
    adapter = ("--adapter", "structured_only.py:Compiler", "--in-process")
    Path("p.py").write_text(PROGRAM)
    assert cli("replay", "p.py", *adapter, "--require", "runtime.right-values")[0] == 0


def test_a_mistake_gets_its_line_and_check_says_what_to_do(cli):
    Path("p.py").write_text(PROGRAM.replace("x * x", "x * y"))
    code, refusal = cli("replay", "p.py", *ORACLE)
    assert code == 2 and refusal.startswith("p.py: line 6")
    Path("p.py").write_text(PROGRAM)
    assert "`anfcheck replay` runs it" in cli("check", "p.py")[1]
