"""How `accept` and `retire` change a list of known failures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from ....strategies.operation import Support
from ...common import catalog
from ...common.errors import NoVerdict
from ...common.text import counted, few
from ...formats.artefact import Artefact
from ...formats.cases import StoredCase, store
from ...formats.known import Entry, Known
from ...formats.pins import DECLINED, Figures, Judged, Pin, Share
from ...formats.stored import decode, format_of, read_text, readable_json, require_format, write_json
from ...reports import model
from ...reports.model import KnownReport, Report
from ..failures.grouping import file_stem


def report_file(path: Path) -> Path | None:
    """The report of the run that this path stands for: an output folder, or the report.json in it."""
    file = path / "report.json" if path.is_dir() else path
    return file if file.is_file() and file.name == "report.json" else None


def read_run(file: Path) -> Report:
    text = read_text(file)
    try:
        require_format(format_of(text), model.FORMAT)
        report = decode(text, Report)
    except NoVerdict as error:
        raise NoVerdict(f"{file}: {error}") from None
    if report.command != "run":
        raise NoVerdict(f"{file} is the report of `anfcheck {report.command}`, not of a run")
    return report


class Acceptance:
    """A list of known failures being changed. Nothing is written before `save`."""

    def __init__(self, known: Known, reason: str) -> None:
        self.known, self._reason = known, reason
        self.told: list[str] = []
        self._retired: dict[Path, StoredCase] = {}

    def add(self, name: str, artefact: Artefact, needs: Sequence[str] | None, shares: Sequence[Share]) -> None:
        """Add a repro. `needs` and `shares` are what its run found, if that is at hand."""
        if (failure := artefact.failure) is None:
            raise NoVerdict(f"{name}: it records no failure; give a repro that `run` or `shrink` wrote")
        property, kind = failure.property, failure.violation.kind
        remaining = set(artefact.family.features(artefact.case)).difference(failure.introduced)
        features = tuple(sorted(remaining if needs is None else remaining.intersection(needs)))
        if any(entry.excuses(property, kind, features) for entry in self.known.entries):
            self.told.append(f"Already known: {name}")
            return
        if not self._reason.strip():
            raise NoVerdict(f"accepting a failure needs a --reason, and {name} is new")
        repro = store(artefact.family, artefact.case, artefact.outcome, failure)
        entry = Entry(self._reason, property, kind, features, repro, tested=needs is not None)
        others = [share for share in self.known.shares if (share.property, share.kind) != (property, kind)]
        own = [share for share in shares if (share.property, share.kind) == (property, kind)]
        self.known = replace(self.known, entries=(*self.known.entries, entry), shares=(*others, *own))
        where = f"cases with {', '.join(features)}" if features else "any case"
        self.told.append(f"Added {property}, {kind}, on {where}")

    def retire(self, runs: Sequence[Report], regressions: str | None) -> None:
        """Move the entries that these runs found stale. They are told by their content, since the list may be newer."""
        stale = {_content(one) for run in runs for one in run.known if one.stale}
        excused = Counter[tuple[object, ...]]()
        for one in (one for run in runs for one in run.known):
            excused[_content(one)] += one.excused
        kept = []
        for entry in self.known.entries:
            if _content(entry) not in stale:
                kept.append(entry)
            elif regressions is None:
                raise NoVerdict(
                    f"a known failure of {entry.property} is mended; name a folder for it with --regressions"
                )
            else:
                path = self._free_name(Path(regressions), entry.repro)
                self._retired[path] = entry.repro
                self.told.append(f"Mended, and moved to {path}: {entry.property}, {entry.kind}: {entry.reason}")
                if cases := excused[_content(entry)]:
                    self.told.append(
                        f"It still excused {counted(cases, 'case')}, so part of the bug is left, or it hid another. "
                        "Run again to get a repro."
                    )
        self.known = replace(self.known, entries=tuple(kept))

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
        _require_whole(runs)
        old, new, only = self.known.pin, _pin(runs, self.known.entries), runs[0].only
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
        shares = {share.key(): share for share in self.known.shares if only} | _added_up(runs)
        self.known = replace(self.known, pin=new, shares=tuple(shares[key] for key in sorted(shares)))
        self.told.append(
            f"Pinned {counted(len(new.judged), 'property', 'properties')} of {new.implementation}, "
            f"with anfcheck {new.anfcheck}"
        )
        self.told += [
            f"Accepted as it is now: {one.subject}, {one.text}"
            for run in runs
            for one in run.changes
            if one.what in ("grown", "larger")
        ]
        if undecided := sorted({one.id for run in runs for one in run.properties if one.verdict == "undecided"}):
            self.told.append(
                f"The run left {few(undecided, 3)} undecided. Run with this list, and accept that run too."
            )

    def save(self, path: Path) -> None:
        """The regressions first, so that no repro is lost if a write fails."""
        for file, repro in self._retired.items():
            write_json(file, repro)
        excusable = {(entry.property, entry.kind) for entry in self.known.entries}
        shares = [one for one in self.known.shares if one.kind == DECLINED or (one.property, one.kind) in excusable]
        write_json(path, replace(self.known, shares=tuple(shares)))


def _content(entry: Entry | KnownReport) -> tuple[object, ...]:
    return entry.property, entry.kind, entry.features, entry.reason


def _require_whole(runs: Sequence[Report]) -> None:
    shards = runs[0].shard[1]
    given = sorted(run.shard for run in runs)
    if len(given) != shards or given != [(number, shards) for number in range(1, shards + 1)]:
        listed = ", ".join("{}/{}".format(*shard) for shard in given)
        raise NoVerdict(f"give the output of one whole run, or of each of its shards once; these are {listed}")
    if len({(run.implementation, run.version, run.only) for run in runs}) > 1:
        raise NoVerdict("these are not the shards of one run: they differ in the adapter, the release or --only")
    if not any(run.cases for run in runs):
        raise NoVerdict("this run had no case, so there is nothing to pin")


def _pin(runs: Sequence[Report], entries: Sequence[Entry]) -> Pin:
    judged: Counter[str] = Counter()
    cases: Counter[str] = Counter()
    for run in runs:
        judged.update({one.id: one.cases for one in run.properties})
        cases.update({one.id: one.family_cases or one.cases for one in run.properties})
    measures = [measure for run in runs for measure in run.measures]
    # An adapter that a known failure has killed is not seen to end.
    may_be_dead = any(entry.property.endswith(".answers") for entry in entries)
    return Pin(
        anfcheck=runs[0].version,
        hypothesis=runs[0].hypothesis,
        implementation=runs[0].implementation,
        seed=runs[0].seed,
        ends_cleanly=not may_be_dead and all(run.hypothesis for run in runs),
        operations={one.name: Support(one.declared, one.limits) for run in runs for one in run.operations},
        judged={id: Judged(number, cases[id]) for id, number in judged.items() if number},
        measures={
            id: reduce(_both_figures, (one.figures for one in measures if one.id == id))
            for id in dict.fromkeys(one.id for one in measures)
        },
    )


def _both_figures(one: Figures, other: Figures) -> Figures:
    cases = one.cases + other.cases
    mean = (one.mean * one.cases + other.mean * other.cases) / cases
    return Figures(cases, mean, max(one.worst, other.worst), one.batches | other.batches)


def _added_up(runs: Sequence[Report]) -> dict[tuple[str, str, str], Share]:
    keys = {share.key() for run in runs for share in run.shares}
    return {key: reduce(_both_shares, _parts(runs, key)) for key in keys}


def _parts(runs: Sequence[Report], key: tuple[str, str, str]) -> Iterator[Share]:
    """One share in each shard that ran its family. A shard that never saw such a failure does not list it."""
    family, property, kind = key
    for run in runs:
        own = {share.key(): share for share in run.shares if share.family == family}
        if key in own:
            yield own[key]
        elif like := next(iter(own.values()), None):
            zeros = dict.fromkeys(like.batches, "0")
            yield replace(like, property=property, kind=kind, failed={}, features={}, batches=zeros)


def _both_shares(one: Share, other: Share) -> Share:
    return replace(
        one,
        cases=dict(Counter(one.cases) + Counter(other.cases)),
        failed=dict(Counter(one.failed) + Counter(other.failed)),
        features=dict(Counter(one.features) + Counter(other.features)),
        batches=one.batches | other.batches,
    )
