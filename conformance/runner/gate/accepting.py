"""How `accept` and `retire` change a list of known failures."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from ....strategies.operation import Support
from ...common import catalog
from ...common.errors import NoVerdict
from ...common.text import counted, few, without_local_paths
from ...formats.artefact import Artefact
from ...formats.cases import StoredCase, store
from ...formats.known import Entry, Known
from ...formats.pins import NOT_GENERATED, FailingCases, Figures, Judged, Pin, Sent, joined, merged
from ...formats.stored import readable_json, write_json
from ...reports.model import KnownReport, Report
from ..failures.bugs import bug_of, repro_digest
from ..failures.grouping import file_stem


def scope(entry: Entry) -> str:
    """What an entry excuses, in words."""
    bug, failure = bug_of(entry), entry.repro.failure
    cases = len(joined(entry.cases.values()).split())
    own = f"its repro and {counted(cases, 'pinned failure')}" if cases else "its repro"
    if bug.error:
        return f"{own}, and any other case with the error `{bug.error}`"
    if bug.workaround:
        said = {failure.workaround: failure.passes, **failure.also} if failure else {}
        words = ", and also ".join(said.get(name, f"under `{name}`") for name in (bug.workaround, *bug.also))
        symptom = bug.symptom if bug.symptom != bug.property else f"excess of {bug.property}"
        return f"{own}, and any other {symptom} of `{bug.operation}` that passes {words}"
    return f"only {own}, since it has no workaround and no error of its own"


class Acceptance:
    """A list of known failures being changed. Nothing is written before `save`."""

    def __init__(self, known: Known, reason: str) -> None:
        self.told: list[str] = []
        self._reason = reason
        self._entries = [replace(entry, repro=_fit_to_share(entry.repro)) for entry in known.entries]
        self._pin = known.pin
        self._retired: dict[Path, StoredCase] = {}

    @property
    def known(self) -> Known:
        return Known(entries=tuple(self._entries), pin=self._pin)

    def add(self, name: str, artefact: Artefact, cases: FailingCases) -> None:
        """Add a repro. `cases` are those that its run put down to the same bug, if that run is at hand."""
        if (failure := artefact.failure) is None:
            raise NoVerdict(f"{name}: it records no failure; give a repro that `run` or `shrink` wrote")
        repro = store(artefact.family, artefact.case, artefact.outcome, replace(failure, resembles=""))
        entry = replace(Entry.of(_fit_to_share(repro), self._reason), cases=merged(cases))
        for position, old in enumerate(self._entries):
            was_shrunk = failure.original == repro_digest(old.repro) != repro_digest(repro)
            if was_shrunk or _is_same_bug(old, entry):
                # A workaround that the user has deleted is still in the entry's repro, and stays deleted.
                had_one = old.workaround or (old.repro.failure and old.repro.failure.workaround)
                better = entry if was_shrunk or (entry.workaround and not had_one) else old
                entry = replace(better, reason=old.reason, cases=merged(old.cases, entry.cases))
                self._entries[position] = entry
                self.told.append(f"Already known: {name}. Entry {position + 1} excuses {scope(entry)}")
                return
        if not self._reason.strip():
            raise NoVerdict(f"accepting a failure needs a --reason, and {name} is new")
        self._entries.append(entry)
        self.told.append(f"Added entry {len(self._entries)}: {entry.property}, {entry.kind}. It excuses {scope(entry)}")
        if not failure.minimal:
            self.told.append(
                f"Its repro is not shrunk to the end: it has size {failure.size:,}, and adds "
                f"{len(readable_json(entry.repro)):,} bytes. To replace it, accept what `anfcheck shrink` makes of it"
            )

    def retire(self, runs: Sequence[Report], regressions: str | None) -> None:
        """Move the entries that these runs found stale, or whose repros now show only another failure."""
        for entry in tuple(self._entries):
            is_stale = any(one.stale for one in _reports_of(entry, runs))
            if not is_stale and not _fails_otherwise(entry, runs):
                continue
            state = "mended" if is_stale else "replaced by another failure"
            if regressions is None:
                raise NoVerdict(
                    f"a known failure of {entry.property} is {state}; name a folder for it with --regressions"
                )
            path = self._free_name(Path(regressions), entry.repro)
            self._retired[path] = entry.repro
            self._entries.remove(entry)
            self.told.append(
                f"{state.capitalize()}, and moved to {path}: {entry.property}, {entry.kind}: {entry.reason}"
            )
            if cases := sum(one.excused for one in _reports_of(entry, runs)):
                self.told.append(
                    f"It still excused {counted(cases, 'case')}, so part of the bug is left, or it hid another. "
                    "Run again to get a repro."
                )

    def _free_name(self, folder: Path, repro: StoredCase) -> Path:
        stem = file_stem(repro.failure) if repro.failure else repro.family
        paths = (folder / f"{stem}{f'_{number}' * (number > 1)}.json" for number in count(1))
        text = f"{readable_json(repro)}\n".encode()
        return next(
            path
            for path in paths
            if path not in self._retired and (not path.exists() or (path.is_file() and path.read_bytes() == text))
        )

    def pin(self, runs: Sequence[Report]) -> None:
        """Record what one run, or its shards, judged. What `--only` left out of it stays as it was."""
        _require_one_run(runs)
        old, new, only = self._pin, _pin(runs), runs[0].only
        sent = new.sent.all()
        if old:
            covered = [id for id in old.judged if not only or catalog.matches(id, only)]
            if lost := [id for id in covered if id not in new.judged]:
                self.told.append(f"No longer demanded, since this run did not judge them: {few(lost, 5)}")
        if old and only:
            new = replace(
                new,
                operations=old.operations | new.operations,
                judged={id: one for id, one in old.judged.items() if id not in covered} | new.judged,
                measures=old.measures | new.measures,
            )
        if old and (only or not sent):
            declined = [*(one for one in old.sent.declined.split() if one not in sent), new.sent.declined]
            new = replace(new, sent=Sent(merged(old.sent.cases, new.sent.cases), joined(declined)))
        if old and not sent:
            new = replace(new, seed=old.seed)
        self._pin = new
        kept, rejudged = new.sent.all(), {one.id for run in runs for one in run.properties if one.cases}
        for position, entry in enumerate(self._entries):
            earlier = {
                signature: joined(
                    kept.intersection(digests.split()) - (sent if signature.split()[0] in rejudged else set())
                )
                for signature, digests in entry.cases.items()
            }
            cases = merged(earlier, *(one.cases for one in _reports_of(entry, runs)))
            self._entries[position] = replace(entry, cases=cases)
        generated = joined(some for family, some in new.sent.cases.items() if family != NOT_GENERATED).split()
        pinned = f"{counted(len(new.judged), 'property', 'properties')} and {counted(len(generated), 'generated case')}"
        self.told.append(f"Pinned {pinned} of {new.implementation}, with anfcheck {new.anfcheck}")
        self.told += [
            f"Accepted as it is now: {one.subject}, {one.text}"
            for run in runs
            for one in run.changes
            if one.what == "larger"
        ]
        if undecided := {one.id: one.reason for run in runs for one in run.properties if one.verdict == "undecided"}:
            self.told.append(
                f"The run left {few(sorted(undecided), 3)} undecided: {next(iter(undecided.values()))}. The pin "
                "settles that only for cases that ended at a failure. For any other cause, mend it or declare less."
            )

    def save(self, path: Path) -> None:
        """The regressions first, so that no repro is lost if a write fails."""
        for file, repro in self._retired.items():
            write_json(file, repro)
        write_json(path, self.known)


def _fit_to_share(repro: StoredCase) -> StoredCase:
    """A list is committed, so the adapter's tracebacks and logs must not tell of the machine that it ran on."""
    if (failure := repro.failure) is None:
        return repro
    seen, *details = map(without_local_paths, (failure.violation.seen, *failure.violation.details))
    violation = replace(failure.violation, seen=seen, details=tuple(details))
    outcome = repro.outcome and tuple(
        replace(one, error=one.error and replace(one.error, message=without_local_paths(one.error.message)))
        for one in repro.outcome
    )
    failure = replace(failure, violation=violation, stderr=without_local_paths(failure.stderr))
    return replace(repro, failure=failure, outcome=outcome)


def _is_same_bug(one: Entry, other: Entry) -> bool:
    """A workaround may cure several bugs, so to share one is not enough."""
    first, second = bug_of(one), bug_of(other)
    return first.signature == second.signature and (
        bool(first.error) or repro_digest(one.repro) == repro_digest(other.repro)
    )


def _reports_of(entry: Entry, runs: Sequence[Report]) -> list[KnownReport]:
    """What the runs say of an entry. It is told by its content, since the list may be newer than they are."""
    repro = repro_digest(entry.repro)
    alike = (one for run in runs for one in run.known if (one.property, one.kind) == (entry.property, entry.kind))
    return [one for one in alike if (one.repro == repro if one.repro else one.reason == entry.reason)]


def _fails_otherwise(entry: Entry, runs: Sequence[Report]) -> bool:
    """Whether the entry excused nothing, and its repro broke the same property in another way.

    Kept, it would excuse its old bug if that came back. A failure that comes and goes may only have shown another face.
    """
    bug, own, repro = bug_of(entry), _reports_of(entry, runs), repro_digest(entry.repro)
    if bug.comes_and_goes or not own or any(one.excused for one in own):
        return False
    failing = merged(
        *(one.cases for run in runs for one in run.known), *(one.cases for run in runs for one in run.failures)
    )
    ways = {way for way, digests in failing.items() if way.split()[0] == entry.property and repro in digests.split()}
    return bool(ways) and bug.signature not in ways


def _require_one_run(runs: Sequence[Report]) -> None:
    aspects = {
        "adapters": [run.implementation for run in runs],
        "releases of anfcheck": [run.version for run in runs],
        "seeds": [str(run.seed) for run in runs],
        "sizes": [run.size or "the default" for run in runs],
        "values of --only": [" ".join(run.only) or "none" for run in runs],
        "values of --strict": [str(run.strict).lower() for run in runs],
    }
    for aspect, values in aspects.items():
        if len(distinct := list(dict.fromkeys(values))) > 1:
            raise NoVerdict(f"these are not the shards of one run: they have different {aspect} ({few(distinct, 4)})")
    shards = runs[0].shard[1]
    given = sorted(run.shard for run in runs)
    if len(given) != shards or given != [(number, shards) for number in range(1, shards + 1)]:
        listed = ", ".join("{}/{}".format(*shard) for shard in given)
        raise NoVerdict(f"give the output of one whole run, or of each of its shards once; these are {listed}")
    if not any(run.cases for run in runs):
        raise NoVerdict("this run had no case, so there is nothing to pin")


def _pin(runs: Sequence[Report]) -> Pin:
    judged: Counter[str] = Counter()
    cases: Counter[str] = Counter()
    for run in runs:
        judged.update({one.id: one.cases for one in run.properties})
        cases.update({one.id: one.family_cases or one.cases for one in run.properties})
    measures = [measure for run in runs for measure in run.measures]
    return Pin(
        anfcheck=runs[0].version,
        hypothesis=runs[0].hypothesis,
        implementation=runs[0].implementation,
        seed=runs[0].seed,
        operations={one.name: Support(one.declared, one.limits) for run in runs for one in run.operations},
        judged={id: Judged(number, cases[id]) for id, number in judged.items() if number},
        measures={
            id: reduce(_both_figures, (one.figures for one in measures if one.id == id))
            for id in dict.fromkeys(one.id for one in measures)
        },
        sent=Sent(merged(*(run.sent.cases for run in runs)), joined(run.sent.declined for run in runs)),
    )


def _both_figures(one: Figures, other: Figures) -> Figures:
    cases = one.cases + other.cases
    mean = (one.mean * one.cases + other.mean * other.cases) / cases
    return Figures(cases, mean, max(one.worst, other.worst), one.batches | other.batches)
