"""Any command that reads and writes MiniMalloc's CSV: 'csv/COMMAND ... {input} {output} {capacity}'."""

import contextlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace

from ....oracle.data import Refusal
from ....oracle.somas.model import DOES_NOT_FIT, Bytes, Plan, Problem
from ....strategies.operation import Support
from ....strategies.somas.bounds import sizes_without_reuse
from ...common.errors import NoVerdict
from ...common.text import one_line
from ...formats.stored import read_text
from ...formats.tables import buffers as minimalloc_csv
from ...formats.tables.rows import Table

OPTIONAL = {
    "alignment": ("alignment", "odd-alignment", "mixed-alignment", "odd-sizes"),
    "gaps": ("holes",),
    "huge-sizes": ("huge-sizes",),
}
"""What a first word `without=NAME,...` can switch off, with the features that each name stands for."""

_FAILURES = {
    "DEADLINE_EXCEEDED": "command-timed-out",
    "Validation FAIL": "command-failed-validation",
    "INVALID_ARGUMENT": "command-failed",
    "Unknown command line flag": "command-failed",
    "Traceback (most recent call last)": "command-failed",
}
"""MiniMalloc exits with status 1 on every failure, and so does Python on an exception. These words on stderr show that
the cause was not the capacity. Each has the kind of error that it stands for."""

_USAGE = "--adapter 'csv/minimalloc --input={input} --output={output} --capacity={capacity}'"


class Bridge:
    """Runs the command once for each problem, without a shell. With no {input} it is fed on its standard input, and
    with no {output} its standard output is read."""

    def __init__(self, words: list[str], without: list[str]) -> None:
        self._words = words
        self.name = f"csv/{shlex.join(words)}"
        features = ["lifelong", *(each for name in OPTIONAL if name not in without for each in OPTIONAL[name])]
        self.supports = {"plan": Support((*features, "capacity") if self._takes("capacity") else tuple(features))}

    def _takes(self, field: str) -> bool:
        return any(f"{{{field}}}" in word for word in self._words)

    def plan(self, problem: Problem) -> Plan:
        if not problem.tensors:
            return Plan((), 0)
        # MiniMalloc knows no quoting, so the ids are plain ones of ours.
        ids = [str(id) for id in range(len(problem.tensors))]
        tensors = tuple(replace(tensor, name=id) for id, tensor in zip(ids, problem.tensors, strict=True))
        try:
            given = _offsets(self._run(problem, minimalloc_csv.write(replace(problem, tensors=tensors))), set(ids))
        except NoVerdict as error:
            raise Refusal("bad-output", f"the command's output: {error}") from None
        return minimalloc_csv.plan_of(problem, tuple(map(given.get, ids)))

    def _run(self, problem: Problem, text: str) -> str:
        capacity = sizes_without_reuse(problem)[0] if problem.capacity is None else problem.capacity
        with tempfile.TemporaryDirectory(prefix="anfcheck-") as folder:
            source, target, printed = (Path(folder, name) for name in ("input.csv", "output.csv", "stdout"))
            source.write_text(text, encoding="utf-8")
            fields = {"{input}": str(source), "{output}": str(target), "{capacity}": str(capacity)}
            words = [re.sub(r"\{\w+\}", lambda match: fields.get(match[0], match[0]), word) for word in self._words]
            status, stderr = _execute(words, source, printed, Path(folder, "stderr"))
            if status == 1 and (sign := next((sign for sign in _FAILURES if sign in stderr), None)):
                raise Refusal(_FAILURES[sign], f"the command printed `{sign}` and exited with status 1")
            if status == 1 and problem.capacity is not None:
                raise Refusal(DOES_NOT_FIT, "the command exited with status 1")
            if status:
                ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
                raise Refusal("command-failed", f"the command {ending}")
            if self._takes("output") and not target.exists():
                raise NoVerdict("it exited with status 0, but wrote no file")
            return read_text(target if self._takes("output") else printed)


def _execute(words: list[str], source: Path, printed: Path, log: Path) -> tuple[int, str]:
    """The exit status and the stderr. That is passed on as it comes, so that the report of a hang has it too."""
    with (
        source.open("rb") as stdin,
        printed.open("wb") as stdout,
        log.open("wb") as stderr,
        log.open(encoding="utf-8", errors="replace") as written,
        subprocess.Popen(words, stdin=stdin, stdout=stdout, stderr=stderr) as command,
    ):
        status, parts = None, []
        while status is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = command.wait(timeout=0.01)
            parts.append(written.read())
            print(parts[-1], end="", file=sys.stderr, flush=True)
    return status, "".join(parts)


def _offsets(text: str, ids: set[str]) -> dict[str, Bytes]:
    offsets: dict[str, Bytes] = {}
    for row in Table(text, ("id", "offset"), (), {}).rows():
        id = row.text("id")
        if id in offsets or id not in ids:
            raise row.error(f"the id `{one_line(id, 40)}` {'is repeated' if id in ids else 'was not in the input'}")
        offsets[id] = row.number("offset")
    return offsets


def load(argument: str) -> Bridge:
    try:
        words = shlex.split(argument)
    except ValueError as error:
        raise NoVerdict(f"cannot split the command after csv/: {error}") from None
    without = words.pop(0).removeprefix("without=").split(",") if words and words[0].startswith("without=") else []
    if unknown := [name for name in without if name not in OPTIONAL]:
        raise NoVerdict(f"without= takes {', '.join(OPTIONAL)}, not {unknown[0]!r}")
    if not words:
        raise NoVerdict(f"the adapter csv needs a command, as in {_USAGE}")
    if shutil.which(words[0]) is None:
        raise NoVerdict(f"cannot run {words[0]!r}: there is no such program, or it is not executable")
    return Bridge(words, without)
