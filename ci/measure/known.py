"""With one fault accepted: is a second that fails the same property reported, and does the first alone stay green?"""

import contextlib
import io
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import click
from msgspec.structs import replace

from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.cases import StoredCase, restore
from anfcheck.conformance.formats.known import NOTHING_KNOWN
from anfcheck.conformance.protocol.client import Client
from anfcheck.conformance.reports.model import Report
from anfcheck.conformance.runner.gate.accepting import Acceptance
from anfcheck.conformance.runner.planning.selection import lacking
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.trials.generation import Examine, Generated
from anfcheck.conformance.runner.trials.judging import Judges, Trial, judges_for, run_case
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.properties.property import Property, Violation
from anfcheck.strategies.components import COMPONENTS
from anfcheck.strategies.family import AnyFamily
from anfcheck.strategies.operation import AnyOperation
from variant_adapters import adapter
from variants.variant import Handler, Variant, add, component_of, variants
from variants.witnessing import reply

from .faults import is_strict
from .hunting import forget_cases, hunt

_SEEDS = {"accepted": 0, "other": 1}


def drawn(component: str, seed: int) -> Iterator[tuple[Variant, list[Variant]]]:
    """The faults in a random order, each with the others that a property in its `caught_by` catches too."""
    faults = [
        one
        for name, one in variants(component).items()
        if name.startswith("fault/") and "+" not in name and not is_strict(one)
    ]
    random = Random(f"{seed} {component}")
    for first in random.sample(faults, len(faults)):
        partners = [
            one
            for one in faults
            if one is not first
            and set(one.caught_by) & set(first.caught_by)
            and set(one.handlers) <= set(first.handlers)
        ]
        if partners:
            yield first, random.sample(partners, len(partners))


def with_both(first: Variant, second: Variant) -> str:
    """The name of an implementation that answers as the first where that is wrong, and otherwise as the second."""

    def handler(operation: AnyOperation) -> Handler:
        one, other = first.handlers[operation], second.handlers.get(operation, first.handlers[operation])
        if other is one or other is operation.reference:
            return one
        return lambda request: one(request) if _is_wrong(operation, one, request) else other(request)

    name = f"{first.name}+{second.name.partition('/')[2]}"
    if name not in variants(component_of(name)):
        add(Variant(name, "", {operation: handler(operation) for operation in first.handlers}, first.supports))
    return name


def _checks(component: str) -> list[Property]:
    """Those of a default run that judge generated cases. Measures cost much, and fail nothing."""
    required = (one for one in catalog.properties(component) if one.level == "required" and one.basis != "measure")
    return [one for one in required if any(family.examples for family in one.families)]


@cache
def _judges(family: AnyFamily) -> Judges:
    return judges_for(family, _checks(family.component), family.operation.full_support, {})


@cache
def _families(operation: AnyOperation) -> list[AnyFamily]:
    families = catalog.families(catalog.properties(operation.component))
    return [one for one in families if one.operation is operation and one.examples]


def _is_wrong(operation: AnyOperation, handler: Handler, request: Any) -> bool:
    """An answer that differs from the oracle's is wrong, unless the families of single requests judge it legal."""
    if (given := reply(handler, request)) == reply(operation.reference, request):
        return False
    able = [
        family
        for family in _families(operation)
        if isinstance(request, family.case_type) and family.valid(request)
        if list(family.requests(request)) == [request]
    ]
    return not able or any(_is_violated(family, Trial(request, [given])) for family in able)


def _is_violated(family: AnyFamily, trial: Trial) -> bool:
    return any(isinstance(one, Violation) for one in _judges(family).judge(trial).values())


class _Trials:
    """The runs for one first fault."""

    def __init__(self, first: Variant, settings: Settings, path: Path) -> None:
        self._first, self._settings, self._path = first, settings, path
        self._cases: dict[int, list[tuple[AnyFamily, Any]]] = {}
        """By seed, the cases of the run."""

    def accept(self) -> bool:
        """False if the run does not catch the fault, so that there is nothing to accept."""
        report = hunt(replace(self._settings, implementation=_in_process(self._first.name)))
        acceptance = Acceptance(NOTHING_KNOWN, "the first fault")
        acceptance.pin([report])
        for one in report.failures:
            acceptance.add(one.file, restore(one.repro), one.cases)
        acceptance.save(self._path)
        workarounds = ", ".join(
            "+".join([entry.workaround or "none", *entry.also]) for entry in acceptance.known.entries
        )
        print(f"{self._first.name}: {workarounds or 'not caught'}", flush=True)
        return bool(report.failures)

    def is_green_alone(self, seed: int) -> bool:
        cases: list[tuple[AnyFamily, Any]] = []

        def noting(item: Any, examine: Examine) -> Examine:
            def noted(generated: Generated) -> bool:
                cases.append((catalog.family(item.family), generated.case))
                return examine(generated)

            return noted

        report = hunt(self._with_list(self._first.name, seed), shrinks=False, sieve=noting)
        self._cases[seed] = cases
        if report.exit_code:
            print(f"  red on seed {seed}: {'; '.join(_why_red(report))}", flush=True)
        return not report.exit_code

    def is_active(self, both: str) -> bool:
        """On each seed, the second fault fails a case that the first passes. No gate is involved."""

        def shows_second(family: AnyFamily, case: Any) -> bool:
            alone, together = (run_case(_client(name), family, case) for name in (self._first.name, both))
            return alone != together and _is_violated(family, together) and not _is_violated(family, alone)

        return all(any(shows_second(*one) for one in self._cases[seed]) for seed in _SEEDS.values())

    def reported(self, both: str, seed: int) -> str:
        """`shrunk` or `unshrunk` if the run gives such a repro that the first fault alone passes."""

        def shows_second(repro: StoredCase) -> bool:
            return not _fails(self._first.name, catalog.family(repro.family), repro.case)

        def is_shrunk(repro: StoredCase) -> bool:
            return repro.failure is not None and repro.failure.shrink_runs > 0 and shows_second(repro)

        report = hunt(self._with_list(both, seed), lambda found: any(is_shrunk(one.repro) for one in found[-2:]))
        repros = [one.repro for one in report.failures]
        if any(map(is_shrunk, repros)):
            return "shrunk"
        outcome = "unshrunk" if any(map(shows_second, repros)) else "misleading" if report.exit_code else "hidden"
        print(f"  {outcome} on seed {seed}: {both}", flush=True)
        return outcome

    def _with_list(self, name: str, seed: int) -> Settings:
        return replace(self._settings, implementation=_in_process(name), seed=seed, known=str(self._path))


def _in_process(name: str) -> Implementation:
    return Implementation(adapter(name), in_process=True)


@cache
def _client(name: str) -> Client:
    return Client(_in_process(name), Settings().timeout)


def _fails(name: str, family: AnyFamily, case: Any) -> bool:
    return _is_violated(family, run_case(_client(name), family, case))


def _why_red(report: Report) -> Iterator[str]:
    yield from report.problems
    failed, excused = sum(one.failed for one in report.properties), sum(one.excused for one in report.known)
    yield f"{failed} failures of {', '.join(one.file for one in report.failures)}; {excused} cases excused"


def _measure(trials: _Trials, first: Variant, partners: Sequence[Variant], seconds: int, seeds: int) -> Counter[str]:
    if not trials.accept():
        return Counter(["uncaught"])
    numbers = Counter(["firsts"])
    for seed in range(seeds + 1):
        numbers[f"{'other' if seed else 'accepted'} green"] += trials.is_green_alone(seed)
        numbers[f"{'other' if seed else 'accepted'} runs"] += 1
    for second in partners[: 3 * seconds]:
        if numbers["pairs"] == seconds:
            break
        if trials.is_active(both := with_both(first, second)):
            numbers.update(["pairs", *(f"{name} {trials.reported(both, seed)}" for name, seed in _SEEDS.items())])
        else:
            numbers["inactive"] += 1
    return numbers


def _row(label: str, numbers: Counter[str]) -> str:
    def part(count: int, total: int) -> str:
        return f"{count}/{total} ({count / max(1, total):.0%})"

    seeds = (
        f"{seed} seed: reported {part(numbers[f'{seed} shrunk'] + numbers[f'{seed} unshrunk'], numbers['pairs'])}, "
        f"{numbers[f'{seed} unshrunk']} of them only unshrunk; green alone "
        f"{part(numbers[f'{seed} green'], numbers[f'{seed} runs'])}"
        for seed in _SEEDS
    )
    return f"{label:<8} {'; '.join(seeds)}; not caught {numbers['uncaught']}, not active {numbers['inactive']}"


@click.command(help=__doc__)
@click.argument("components", nargs=-1, type=click.Choice(COMPONENTS))
@click.option("--pairs", default=20, help="Go on until each component has this many pairs.")
@click.option("--seconds", default=3, help="Pair each first fault with up to this many others.")
@click.option("--seeds", type=click.IntRange(1), default=2, help="Run each alone on this many other seeds.")
@click.option("--examples", type=int, help="Cases per family; by default those of the default run.")
@click.option("--shrink-for", default=30.0, help="The seconds for making one repro.")
@click.option("--draw", default=0, help="The seed by which the faults are drawn.")
def main(
    components: Sequence[str], pairs: int, seconds: int, seeds: int, examples: int | None, shrink_for: float, draw: int
) -> None:
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        for component in components or COMPONENTS:
            forget_cases()
            numbers: Counter[str] = Counter()
            for first, partners in drawn(component, draw):
                if numbers["pairs"] >= pairs:
                    break
                offered = _client(first.name).greeting.operations
                only = tuple(one.id for one in _checks(component) if not lacking(one, offered))
                settings = Settings(only=only, examples=examples, shrink_for=shrink_for)
                numbers += _measure(
                    _Trials(first, settings, Path(folder, "known.json")), first, partners, seconds, seeds
                )
            print(_row(component, numbers), flush=True)
            total += numbers
    print(_row("all", total))


if __name__ == "__main__":
    main()
