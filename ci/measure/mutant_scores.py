"""Which mutants count, and the scores that their fates give."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

import msgspec

from .mutant_trials import Fate

LABELS = Path(__file__).with_name("mutant_labels.json")

LEFT_OUT = (
    "stack/lifo.py:Lifo.__iter__",
    "labels/machine.py:*",
    "labels/code.py:targets",
    *(f"programs/interpreter.py:{name}" for name in ("MAX_CLOSURE_SIZE", "interpret", "_*")),
    *(f"programs/kernel_types.py:{name}" for name in ("sum_axis", "matmul", "broadcast", "reverse", "gather")),
    "programs/kernels.py:arithmetic",
    "programs/model.py:type_name",
    "programs/structured.py:Block.*",
    "programs/structured_typecheck.py:*",
    "somas/model.py:Problem.*_name",
)
"""What only the strategies, the properties and the reports run, as globs of `file:function`.
A run fails if the reference enters one of these."""

_BORROWED = {
    "stack/actor.py:Held.empty": "runtime",
    "programs/sites.py:*": "labels",
    "programs/model.py:Function.node": "labels",
    "programs/*": "runtime",
}
"""Code outside a component's folder that its reference runs. The first glob that fits counts."""


def is_left_out(owner: str) -> bool:
    return any(fnmatchcase(owner, glob) for glob in LEFT_OUT)


def component_of(owner: str) -> str:
    return next((name for glob, name in _BORROWED.items() if fnmatchcase(owner, glob)), owner.partition("/")[0])


def folders_of(component: str) -> set[str]:
    return {component, *(glob.partition("/")[0] for glob, name in _BORROWED.items() if name == component)}


Verdict = Literal["equivalent", "legal", "gap"]
"""The oracle's reply to every valid request; other replies that the rules allow; a break that the suite misses."""


class Label(msgspec.Struct, forbid_unknown_fields=True):
    verdict: Verdict
    reason: str
    mutants: dict[str, list[str]]
    """The diffs, by `file:function`."""


def read_verdicts() -> dict[str, Verdict]:
    labels = msgspec.json.decode(LABELS.read_bytes(), type=list[Label])
    return {f"{owner} {diff}": one.verdict for one in labels for owner, diffs in one.mutants.items() for diff in diffs}


HEADINGS = (
    *("Mutants", "Crash", "Other law", "Agreement only", "Equivalent", "Legal", "Missed"),
    *("Raw, all", "Raw, laws", "All", "Laws", "All, no crashes", "Laws, no crashes"),
)


def score(fates: Mapping[str, Fate], verdicts: Mapping[str, Verdict]) -> tuple[str, ...]:
    """A row under `HEADINGS`. A survivor with no label is taken to break a rule."""
    crashed = sum(fate.law.endswith(".answers") for fate in fates.values())
    by_law = sum(bool(fate.law) for fate in fates.values())
    killed = sum(bool(fate.killer) for fate in fates.values())
    survivors = [verdicts.get(key) for key, fate in fates.items() if not fate.killer]
    equivalent, legal = survivors.count("equivalent"), survivors.count("legal")
    breaking = len(fates) - equivalent - legal
    counts = len(fates), crashed, by_law - crashed, killed - by_law, equivalent, legal, breaking - killed
    shares = (
        f"{(part - apart) / (whole - apart):.1%}" if whole > apart else ""
        for whole, apart in ((len(fates), 0), (breaking, 0), (breaking, crashed))
        for part in (killed, by_law)
    )
    return *map(str, counts), *shares


def complaints(fates: Mapping[str, Fate], verdicts: Mapping[str, Verdict]) -> Iterator[str]:
    """Survivors that nobody has explained, and labels that the run contradicts."""
    for key, fate in fates.items():
        verdict = verdicts.get(key)
        if fate.killer and verdict:
            yield f"labelled {verdict}, but {fate.killer} fails ({fate.seen}): {key}"
        elif verdict == "equivalent" and fate.differing:
            yield f"labelled equivalent, but {fate.differing} replies differ: {key}"
        elif not fate.killer and not verdict:
            yield f"survived {fate.cases} cases, with {fate.differing} other replies: {key} {fate.seen}".rstrip()
