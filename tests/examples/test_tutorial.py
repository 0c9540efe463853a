"""Follows the tutorials: writes their listings, applies their diffs, runs their commands, and compares the output.

When the output has changed on purpose, ANFCHECK_UPDATE_TUTORIAL=1 writes it into the page.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import ANFCHECK, CHECKOUT

PAGE = CHECKOUT / "docs" / "tutorial.md"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROGRESS = re.compile(r"^ *\d+%  [\d,]+ cases.*\n", re.MULTILINE)  # Printed every few seconds.


def without_times(text):
    return re.sub(r"\b[\d,.]+ (s|cases a second)\b", "TIME", text)


class Reader:
    """Does what each block of the page says, and gives the block as it should read."""

    def __init__(self, folder):
        self.folder, self.status = folder, 0
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "MAKE"))}
        self.environment = inherited | {"PATH": f"{Path(ANFCHECK).parent}:{os.environ['PATH']}", "DEBUGINFOD_URLS": ""}

    def follow(self, block):
        language, body = block.groups()
        if language == "console":
            return "```console\n" + "".join(map(self.run, re.findall(r"^\$ (.*)", body, re.MULTILINE))) + "```"
        if language != "sh":  # The installation has a test of its own.
            path = self.folder / body.split()[1]
            path.write_text(patched(path.read_text(), body) if language == "diff" else body)
        return block[0]

    def run(self, command):
        done = subprocess.run(
            ["bash", "-c", f"(exit {self.status}); {command}"],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.status = done.returncode
        return f"$ {command}\n{PROGRESS.sub('', done.stdout)}"


def patched(text, diff):
    lines = diff.splitlines()[1:]
    old, new = ("".join(f"{line[1:]}\n" for line in lines if not line.startswith(sign)) for sign in "+-")
    assert text.count(old) == 1, diff
    return text.replace(old, new)


def follow(path, folder):
    page = path.read_text()
    followed = BLOCK.sub(Reader(folder).follow, page)
    if os.environ.get("ANFCHECK_UPDATE_TUTORIAL"):
        path.write_text(followed)
        pytest.skip("the page was rewritten; read the difference")
    assert without_times(followed) == without_times(page)
    assert "No such file" not in page
    return page


def test_the_planner_s_commands_give_the_output_shown(tmp_path):
    page = follow(PAGE, tmp_path)
    assert "FAILED somas.no-live-overlap" in page and re.findall(r"\$ echo \$\?\n(\d)", page) == ["1", "0"]
    assert page.count("\nPASSED: my-planner") == 3


def test_the_stack_actor_s_commands_give_the_output_shown(toolchain, tmp_path):
    if not shutil.which("gdb"):
        pytest.skip("gdb is not installed")
    traced = subprocess.run(["gdb", "-batch", "-ex", "run", "true"], capture_output=True, text=True)
    if "exited normally" not in traced.stdout:
        pytest.skip(f"gdb cannot run a program here: {traced.stderr.strip()}")
    page = follow(PAGE.with_name("tutorial-cpp.md"), tmp_path)
    assert "FAILED stack.last-in-first-out" in page and page.count("\nPASSED: my-runtime") == 2
    assert "{1, 2}\n$2 = 1" in page


@pytest.mark.skipif(not os.environ.get("ANFCHECK_TEST_INSTALL"), reason="it downloads; set ANFCHECK_TEST_INSTALL=1")
def test_the_installation_works(tmp_path):
    (commands,) = (body for language, body in BLOCK.findall(PAGE.read_text()) if language == "sh")
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, tmp_path / "checkout"], check=True)
    script = commands.replace("~/", f"{tmp_path}/") + "command -v anfcheck\n"
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path / "checkout", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith(f"{tmp_path}/anfcheck-venv/bin/anfcheck\n")
