"""With every other defect of a real compiler accepted, does a search report each wrong result?

One real search is made with the whole list of examples/TARGET. Its failing programs and the compiler's answers are kept
in --out, and a later call with that folder makes no new search. Then the entries for each defect's wrong results are
left out in turn, and the gate is given those programs again. One counts if it is green with them and red without.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from anfcheck.conformance.formats.artefact import Artefact
from anfcheck.conformance.formats.known import Entry, Known, read_known
from anfcheck.conformance.formats.stored import write_json
from anfcheck.conformance.reports import terminal
from anfcheck.conformance.reports.model import Report
from anfcheck.conformance.runner.failures.bugs import bug_of, repro_digest
from anfcheck.conformance.runner.planning.job import plan
from anfcheck.conformance.runner.planning.settings import Settings, resolve
from anfcheck.conformance.runner.running.files import judge_files
from anfcheck.conformance.runner.running.scoreboard import Scoreboard
from anfcheck.conformance.runner.running.worker import Worker
from anfcheck.conformance.runner.trials.generation import Examine, Generated, Search
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.oracle.programs.structured import StructuredRequest
from anfcheck.strategies.runtime.families import STRUCTURED

from ..pages.findings import CHECKOUT, findings
from .remembering import Remembering

Failing = list[tuple[int, StructuredRequest]]
"""Each with its position in the search, counting from 1."""

_SAMPLE = 10
"""The most programs that are tried for one defect."""


class _Instead(Search):
    """A batch whose `run` is given."""

    def __init__(self, run: Callable[[Examine, float], bool]) -> None:
        self.run = run  # type: ignore[assignment,method-assign]


def search(settings: Settings) -> tuple[Report, list[StructuredRequest]]:
    """What `anfcheck run --workers 0` does, and the programs that it made."""
    job, programs = plan(settings, workers=1), list[StructuredRequest]()
    scoreboard = Scoreboard(job, "run")
    worker = Worker(job, scoreboard.add)

    def noting(real: Search) -> Search:
        def run(examine: Examine, seconds: float) -> bool:
            def noted(generated: Generated) -> bool:
                programs.append(generated.case)
                return examine(generated)

            return real.run(noted, seconds) if seconds > 0 else False

        return _Instead(run)

    for item in job.items:
        worker.run(item, search=noting(worker.search(item)) if item.batch else None)
    worker.close()
    return scoreboard.report(), programs


class Rounds:
    def __init__(self, settings: Settings, failing: Failing, entries: Sequence[Entry], folder: Path) -> None:
        self._settings, self._entries, self._folder = settings, entries, folder
        self._programs = dict(failing)
        self._wrong = [entry for entry in entries if not bug_of(entry).error]
        """The entries that excuse a wrong result by its workarounds. The others excuse only their own error."""
        everything = self._without("nothing", ())
        excusing = {position: self._excusing(position, everything) for position in self._programs}
        self._green = {position: found for position, found in excusing.items() if found}

    def verdict(self, scripts: Collection[str]) -> str:
        own = [entry for entry in self._wrong if _script(entry) in scripts]
        if not own:
            raise click.ClickException(f"the list has no entry for the wrong result of {', '.join(scripts)}")
        with_others = self._without("own", own)
        with_own = self._without("others", [entry for entry in self._wrong if entry not in own])
        # Of several entries that would excuse a program, the gate names only the first.
        named = [position for position, found in self._green.items() if any(entry in own for entry in found)]
        met = named[:_SAMPLE] or list(islice((one for one in self._green if self._excusing(one, with_own)), _SAMPLE))
        hiding = {position: self._excusing(position, with_others) for position in met}
        red = [position for position, found in hiding.items() if found is None]
        by = Counter(script for found in hiding.values() for script in set(map(_script, found or ())))
        said = [f"reported on {len(red)} of {len(met)} programs, first on number {red[0]}"] if red else []
        said += (f"{count} of {len(met)} hidden by {script}" for script, count in by.most_common())
        return "; ".join(said) or "not met"

    def _excusing(self, position: int, settings: Settings) -> list[Entry] | None:
        """The entries for wrong results that excuse a program, or None if it turns the run red."""
        report = _judged(self._programs[position], settings)
        used = {one.repro for one in report.known if one.excused}
        return None if report.failures else [entry for entry in self._wrong if repro_digest(entry.repro) in used]

    def _without(self, name: str, left_out: Sequence[Entry]) -> Settings:
        """A list with no pin, as on any other seed."""
        path = self._folder / f"without-{name}.json"
        write_json(path, Known(entries=tuple(replace(one, cases={}) for one in self._entries if one not in left_out)))
        return replace(self._settings, known=str(path))


def _judged(program: StructuredRequest, settings: Settings) -> Report:
    return judge_files({"program": Artefact(STRUCTURED, program)}, settings)


def _script(entry: Entry) -> str:
    """The reason of each entry under examples/ ends with the name of its script."""
    return entry.reason.split()[-1]


adapter: Any = None


@click.command(help=__doc__)
@click.argument("target")
@click.option("--for", "duration", default="10m", show_default=True)
@click.option("--seed", default="1", show_default=True)
@click.option("--out", type=Path, help="By default anfcheck-out/left-out-TARGET.")
def main(target: str, duration: str, seed: str, out: Path | None) -> None:
    global adapter
    examples, out = CHECKOUT / "examples" / target, out or Path("anfcheck-out", f"left-out-{target}")
    adapter, kept = Remembering(target, out / "answers", recalls=False), out / "failing.json"
    settings = replace(
        resolve({"adapter": target, "for": duration, "seed": seed}),
        implementation=Implementation(f"{__name__}:adapter", in_process=True),
    )
    if not kept.exists():
        report, programs = search(replace(settings, known=str(examples / "known.json")))
        terminal.show(report)
        write_json(out / "report.json", report)
        adapter.recalls = True
        failing = [one for one in enumerate(programs, 1) if _judged(one[1], settings).failures]
        kept.write_bytes(msgspec.json.encode(failing))
    adapter.recalls = True
    failing = msgspec.json.decode(kept.read_bytes(), type=Failing)
    rounds = Rounds(settings, failing, read_known(examples / "known.json").entries, out)
    here = [each for each in findings() if each.path.parent == examples]
    causes = {each.path.name: each.cause.name for each in here}
    for name in (each.path.name for each in here if each.fields["Kind"] == "wrong result"):
        if causes[name] == name:
            print(f"{name}: {rounds.verdict([one for one in causes if causes[one] == name])}", flush=True)


if __name__ == "__main__":
    main()
