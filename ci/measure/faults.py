"""The default run on each known-wrong implementation: how soon it fails, and how small the repro is."""

import json
import os
import sys
from collections.abc import Collection, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from itertools import groupby, product
from pathlib import Path
from statistics import median

import click

from anfcheck.conformance.common import catalog
from anfcheck.conformance.runner.planning.job import Item
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.trials.generation import Examine, Generated
from anfcheck.conformance.runner.trials.shrinker import fingerprint
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.strategies.components import COMPONENTS
from variant_adapters import adapter
from variants.variant import Variant, component_of, variants
from variants.witnessing import reply

from . import witnesses
from .hunting import forget_cases, hunt

SMALLEST = Path(__file__).with_name("smallest.json")
"""For each fault, the size of the smallest repro that any run has found."""
_SHORT_RUN = 100
"""About as many cases as a slow compiler judges in one job."""


@dataclass(frozen=True)
class Catch:
    cases: int
    """Up to and including the first that failed."""
    by_hypothesis: bool
    """The cases that Hypothesis draws would have caught it alone."""
    size: int
    """Of the smallest repro of that case."""
    calls: int
    """The requests that it took to shrink that repro; 0 if it was not shrunk."""


def is_strict(fault: Variant) -> bool:
    """Only strict properties are meant to catch it."""
    levels = {one.level for one in catalog.properties(component_of(fault.name)) if one.id in fault.caught_by}
    return levels == {"strict"}


_PASSED: set[tuple[bool, int, bytes]] = set()
"""What has been judged right: whether by the strict properties too, the `id` of a remembered case, and the replies."""


@dataclass
class _Sieve:
    """Most faults give most cases the same replies, so each outcome is judged only once."""

    fault: Variant
    strict: bool
    only_drawn: bool = False
    cases: int = 0
    last_source: str = ""

    def __call__(self, item: Item, examine: Examine) -> Examine:
        family = catalog.family(item.family)

        def if_new(generated: Generated) -> bool:
            if self.only_drawn and generated.source != "hypothesis":
                return False
            self.cases, self.last_source = self.cases + 1, generated.source
            replies = [reply(self.fault.handlers[family.operation], one) for one in family.requests(generated.case)]
            key = self.strict, id(generated), fingerprint(replies)
            if key not in _PASSED and examine(generated):
                return True
            _PASSED.add(key)
            return False

        return if_new


def catch(fault: Variant, seed: int, shrinks: bool) -> Catch | None:
    """The default run of the fault's component, up to its first failing case."""
    implementation = Implementation(adapter=adapter(fault.name), in_process=True)
    settings = Settings(implementation, only=(component_of(fault.name),), seed=seed, strict=is_strict(fault))
    whole, drawn = _Sieve(fault, settings.strict), _Sieve(fault, settings.strict, only_drawn=True)
    if not (failures := hunt(settings, bool, shrinks, whole).failures):
        return None
    by_hypothesis = whole.last_source == "hypothesis"
    by_hypothesis = by_hypothesis or (not fault.needs_size and bool(hunt(settings, bool, False, drawn).failures))
    smallest = min((one.failure for one in failures), key=lambda failure: failure.size)
    return Catch(whole.cases, by_hypothesis, smallest.size, smallest.shrink_runs)


def forget() -> None:
    forget_cases()
    _PASSED.clear()


def _catches(names: Sequence[str], seed: int, shrunk: Collection[str]) -> list[Catch | None]:
    """The faults of one component share their cases."""
    forget()
    return [catch(variants(component_of(name))[name], seed, name in shrunk) for name in names]


def _silence() -> None:
    """Faults that crash log a traceback for every case."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


_HEADINGS = f"{'':<58}    caught Hypothesis  cases  worst   size  calls  smallest"


def _row(label: str, runs: Sequence[Catch | None], ordinary: Sequence[Catch | None], at_smallest: str) -> str:
    """`ordinary` are the runs on faults that need no large case."""
    catches = [one for one in runs if one]
    drawn = f"{sum(one.by_hypothesis for one in ordinary if one)}/{len(ordinary)}" if ordinary else "-"
    row = f"{label:<58} {f'{len(catches)}/{len(runs)}':>9} {drawn:>10}"
    if not catches:
        return row
    row += f" {median(one.cases for one in catches):6g} {max(one.cases for one in catches):6}"
    if not (shrunk := [one for one in catches if one.calls]):
        return row
    return f"{row} {median(one.size for one in shrunk):6g} {median(one.calls for one in shrunk):6.0f} {at_smallest:>9}"


@click.command(help=__doc__)
@click.argument("globs", nargs=-1)
@click.option("--seeds", default=1, help="Use this many seeds.")
@click.option("--first-seed", default=0, help="Begin with this one.")
@click.option(
    "--shrink",
    type=click.Choice(["all", "ordinary", "none"]),
    default="ordinary",
    help="Whose failures to shrink: by default, those of the faults that need no large case.",
)
@click.option("--every", type=click.IntRange(1), default=1, help="Shrink only every Nth of those, by name.")
@click.option("--record", is_flag=True, help="Keep smaller repros as the smallest known.")
@click.option("--witnesses", "renews", is_flag=True, help="Only renew the stored cases that the tests replay.")
@click.option("-n", "workers", type=int, help="Processes; by default one per core.")
def main(
    globs: tuple[str, ...],
    seeds: int,
    first_seed: int,
    shrink: str,
    every: int,
    record: bool,
    renews: bool,
    workers: int | None,
) -> None:
    faults = {
        name: one for component in COMPONENTS for name, one in variants(component).items() if name.startswith("fault/")
    }
    names = [name for name in faults if any(fnmatchcase(name, f"fault/{glob}") for glob in globs or ["*"])]
    if not names:
        raise click.UsageError("no fault matches; give globs such as 'stack-*'")
    groups = {component: list(own) for component, own in groupby(names, component_of)}
    if renews:
        with ProcessPoolExecutor(workers, initializer=_silence) as pool:
            unshown = [one for own in pool.map(partial(witnesses.renew, seed=first_seed), groups) for one in own]
        sys.exit(f"No case shows {', '.join(unshown)}" if unshown else 0)
    wanted = {"all": (False, True), "ordinary": (False,), "none": ()}[shrink]
    shrunk = {
        name for own in groups.values() for name in [one for one in own if faults[one].needs_size in wanted][::every]
    }
    tasks = list(product(groups.values(), range(first_seed, first_seed + seeds)))
    runs: dict[str, list[Catch | None]] = {name: [] for name in names}
    with ProcessPoolExecutor(workers, initializer=_silence) as pool:
        found = pool.map(partial(_catches, shrunk=shrunk), *zip(*tasks, strict=True))
        for (own, _), catches in zip(tasks, found, strict=True):
            for name, one in zip(own, catches, strict=True):
                runs[name].append(one)

    smallest: dict[str, int] = json.loads(SMALLEST.read_text())
    hits: dict[str, int] = {}
    print(_HEADINGS)
    for name in names:
        if sizes := [one.size for one in runs[name] if one and name in shrunk]:
            smallest[name] = min(*sizes, smallest.get(name, sizes[0]))
        hits[name] = sizes.count(smallest.get(name, 0))
        ordinary = [] if faults[name].needs_size else runs[name]
        print(_row(name, runs[name], ordinary, f"{hits[name]}/{seeds}" * bool(sizes)))

    print("\nMedians over all runs. The last column counts the faults that reach their smallest size in 9 of 10 seeds.")
    groups["need a large case"] = [name for name in names if faults[name].needs_size]
    groups["need --strict"] = [name for name in names if is_strict(faults[name])]
    groups |= {"written blind": [name for name in names if faults[name].blind], "all": names}
    for label, members in groups.items():
        if members:
            tried = shrunk.intersection(members)
            steady = f"{sum(hits[name] >= 0.9 * seeds for name in tried)}/{len(tried)}" * bool(tried)
            ordinary = [one for name in members if not faults[name].needs_size for one in runs[name]]
            print(
                _row(
                    f"{label} ({len(members)} faults)",
                    [one for name in members for one in runs[name]],
                    ordinary,
                    steady,
                )
            )
    for position in range(seeds):
        counts = [one.cases for name in names if (one := runs[name][position])]
        early = sum(count <= _SHORT_RUN for count in counts)
        seed = first_seed + position
        print(f"Seed {seed}: {len(counts)} of {len(names)} caught, {early} in the first {_SHORT_RUN} cases.")
    if record:
        SMALLEST.write_text(json.dumps({name: smallest[name] for name in faults if name in smallest}, indent=1) + "\n")
    if survivors := [name for name in names if None in runs[name]]:
        sys.exit(f"Survived in some seed: {', '.join(survivors)}")


if __name__ == "__main__":
    main()
