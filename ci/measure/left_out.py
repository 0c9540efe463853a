"""With every other defect of a real compiler accepted, does a search report each wrong result?

One real search is made with the whole list of examples/TARGET. Its failing programs and the compiler's answers are kept
in --out, and a later call with that folder makes no new search. Then each defect is left out of the list in turn, and
the gate is given those programs again, in the same order.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from anfcheck.conformance.formats.artefact import Artefact
from anfcheck.conformance.formats.cases import restore
from anfcheck.conformance.formats.known import Entry, Known, read_known
from anfcheck.conformance.formats.stored import write_json
from anfcheck.conformance.reports import terminal
from anfcheck.conformance.reports.model import Report
from anfcheck.conformance.runner.planning.job import plan
from anfcheck.conformance.runner.planning.settings import Settings, resolve
from anfcheck.conformance.runner.running.files import judge_files
from anfcheck.conformance.runner.running.scoreboard import Scoreboard
from anfcheck.conformance.runner.running.worker import Worker
from anfcheck.conformance.runner.trials.generation import Examine, Generated, Search
from anfcheck.conformance.runner.trials.results import Found, Result
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.oracle.programs.structured import StructuredRequest
from anfcheck.strategies.runtime.families import STRUCTURED

from ..pages.findings import CHECKOUT, findings
from .remembering import Remembering

Failing = list[tuple[int, StructuredRequest]]
"""Each with its position in the search, counting from 1."""

_SAMPLE = 10
"""Of a defect that is not reported, so many programs are asked which entry hides them."""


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
    def __init__(self, settings: Settings, failing: Failing, folder: Path) -> None:
        self._settings, self._failing, self._folder = settings, failing, folder

    def verdict(self, own: Sequence[Entry], others: Sequence[Entry]) -> str:
        with_own, with_others = self._with("own", own), self._with("others", others)
        if reported := self._first_report(with_others, with_own):
            return reported
        programs = (Artefact(STRUCTURED, program) for _, program in self._failing)
        met = list(islice((one for one in programs if not _judged(one, with_own).failures), _SAMPLE))
        hiding = Counter(
            _script(entry.reason) for one in met for entry in _judged(one, with_others).known if entry.excused
        )
        by = ", ".join(f"{script} ({count})" for script, count in hiding.most_common()) or "another repro"
        return f"hidden: {len(met)} programs that its entries excuse were put down to {by}" if met else "not met"

    def _first_report(self, with_others: Settings, with_own: Settings) -> str:
        """A repro counts if the entries that were left out excuse it."""
        job, results = plan(with_others, workers=1), list[Result]()
        worker, item = Worker(job, results.append), next(one for one in job.items if one.batch)
        for position, program in self._failing:
            results.clear()
            worker.run(item, search=_Instead(lambda examine, _: examine(Generated(program, "random"))))  # noqa: B023
            for repro in {one.serial: one.repro for one in results if isinstance(one, Found)}.values():
                if repro.failure and not _judged(restore(repro), with_own).failures:
                    heading = f"reported at program {position}, as {repro.failure.violation.kind}"
                    return "\n    ".join([heading, *repro.failure.notation])
        return ""

    def _with(self, name: str, entries: Iterable[Entry]) -> Settings:
        """A list with no pin, as on any other seed."""
        path = self._folder / f"{name}.json"
        write_json(path, Known(entries=tuple(replace(entry, cases={}) for entry in entries)))
        return replace(self._settings, known=str(path))


def _judged(artefact: Artefact, settings: Settings) -> Report:
    return judge_files({"program": artefact}, settings)


def _script(reason: str) -> str:
    """The reason of each entry under examples/ ends with the name of its script."""
    return reason.split()[-1]


adapter: Any = None


@click.command(help=__doc__)
@click.argument("target")
@click.argument("scripts", nargs=-1)
@click.option("--for", "duration", default="10m", show_default=True)
@click.option("--seed", default="1", show_default=True)
@click.option("--out", type=Path, help="By default anfcheck-out/left-out-TARGET.")
def main(target: str, scripts: tuple[str, ...], duration: str, seed: str, out: Path | None) -> None:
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
        failing = [one for one in enumerate(programs, 1) if _judged(Artefact(STRUCTURED, one[1]), settings).failures]
        kept.write_bytes(msgspec.json.encode(failing))
    adapter.recalls = True
    rounds = Rounds(settings, msgspec.json.decode(kept.read_bytes(), type=Failing), out)
    entries = read_known(examples / "known.json").entries
    here = [each for each in findings() if each.path.parent == examples]
    causes = {each.path.name: each.fields.get("Same cause as", each.path.name) for each in here}
    for name in scripts or [each.path.name for each in here if each.fields["Kind"] == "wrong result"]:
        if causes[name] == name:
            own = [entry for entry in entries if causes.get(_script(entry.reason)) == name]
            if not own:
                raise click.ClickException(f"the list has no entry for {name}")
            print(f"{name}: {rounds.verdict(own, [entry for entry in entries if entry not in own])}", flush=True)


if __name__ == "__main__":
    main()
