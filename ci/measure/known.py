"""With one fault accepted: is a second that fails the same property reported, and does the first alone stay green?"""

import contextlib
import io
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import click
from msgspec.structs import replace

from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.cases import restore
from anfcheck.conformance.formats.known import NOTHING_KNOWN
from anfcheck.conformance.reports.model import Report
from anfcheck.conformance.runner.gate.accepting import Acceptance
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.trials.judging import Judges, Trial, judges_for
from anfcheck.conformance.runner.trials.results import Found
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.properties.property import Violation
from anfcheck.strategies.components import COMPONENTS
from anfcheck.strategies.operation import AnyOperation
from variant_adapters import adapter
from variants.variant import Handler, Variant, add, component_of, variants
from variants.witnessing import reply

from .faults import is_strict
from .hunting import forget_cases, hunt


def drawn(component: str, seed: int, seconds: int) -> Iterator[tuple[Variant, list[Variant]]]:
    """The faults in a random order, each with some others that a property in its `caught_by` catches too."""
    faults = [one for name, one in variants(component).items() if name.startswith("fault/") and not is_strict(one)]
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
            yield first, random.sample(partners, min(seconds, len(partners)))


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


@cache
def _judges(operation: AnyOperation) -> list[Judges]:
    checks = [
        one for one in catalog.properties(operation.component) if one.level == "required" and one.basis != "measure"
    ]
    families = [one for one in catalog.families(checks) if one.operation is operation and one.examples]
    return [judges_for(family, checks, operation.full_support, {}) for family in families]


def _is_wrong(operation: AnyOperation, handler: Handler, request: Any) -> bool:
    """An answer that differs from the oracle's is wrong, unless the families of single requests judge it legal."""
    if (given := reply(handler, request)) == reply(operation.reference, request):
        return False
    able = [
        judges
        for judges in _judges(operation)
        if isinstance(request, judges.family.case_type) and judges.family.valid(request)
        if list(judges.family.requests(request)) == [request]
    ]
    judgements = (one for judges in able for one in judges.judge(Trial(request, [given])).values())
    return not able or any(isinstance(one, Violation) for one in judgements)


def accept(report: Report, path: Path) -> None:
    acceptance = Acceptance(NOTHING_KNOWN, "the first fault")
    for one in report.failures:
        acceptance.add(one.file, restore(one.repro), one.needs, ())
    acceptance.pin([report])
    acceptance.save(path)


def _alarms(report: Report) -> set[tuple[str, str]]:
    """Each property and kind that the run told of as new or grown."""
    return {(one.subject, one.text.partition(": ")[0]) for one in report.changes if one.what in ("new", "grown")}


def _failing_cases(report: Report) -> set[tuple[object, ...]]:
    """Each way in which each case of a batch failed, whether excused or not."""
    return {
        (*share.key(), batch, position)
        for share in report.shares
        for batch, mask in share.batches.items()
        for position, bit in enumerate(reversed(f"{int(mask, 16):b}"))
        if bit == "1"
    }


def _why_red(report: Report) -> Iterator[str]:
    yield from report.problems
    for one in report.failures:
        way = one.failure.property, one.failure.violation.kind
        entries = [entry for entry in report.known if (entry.property, entry.kind) == way]
        lacking = sorted({name for entry in entries for name in entry.features}.difference(one.failure.features))
        yield f"{', '.join(way)}: " + (f"its entry asks for {', '.join(lacking)}" if entries else "it has no entry")


def _measure(first: Variant, seconds: Sequence[Variant], base: Settings, seeds: int, path: Path) -> Counter[str]:
    def run(name: str, seed: int, is_over: Callable[[list[Found]], bool] = lambda found: False) -> Report:
        implementation = Implementation(adapter(name), in_process=True)
        return hunt(replace(base, implementation=implementation, seed=seed, known=str(path)), is_over, shrinks=False)

    def outcome(both: str, seed: int) -> str:
        """An alarm that the first fault raises by itself does not count."""
        own = _alarms(alone[seed])
        report = run(both, seed, lambda found: any(_way(one) not in own for one in found))
        if _alarms(report) - own:
            return "reported"
        added = len({case[-2:] for case in _failing_cases(report) - _failing_cases(alone[seed])})
        print(f"  {'missed' if added else 'hidden'}: {both}, seed {seed}, {added} more cases fail", flush=True)
        return "missed" if added else "hidden"

    accepted = hunt(replace(base, implementation=Implementation(first.name, in_process=True)))
    if not accepted.failures:
        print(f"  uncaught: {first.name}", flush=True)
        return Counter()
    accept(accepted, path)
    numbers = Counter({"firsts": 1})
    alone = [run(first.name, seed) for seed in range(seeds + 1)]
    for seed, report in enumerate(alone):
        numbers[f"{'other' if seed else 'same'} {'red' if report.exit_code else 'green'}"] += 1
        if report.exit_code:
            print(f"  red:    {first.name}, seed {seed}: {'; '.join(_why_red(report))}", flush=True)
    for second in seconds:
        both = with_both(first, second)
        numbers.update([f"same {outcome(both, 0)}", f"other {outcome(both, 1)}"])
    return numbers


def _way(found: Found) -> tuple[str, str]:
    return found.failure.property, found.failure.violation.kind


def _row(label: str, numbers: Counter[str]) -> str:
    def part(seed: str, good: str, bad: str) -> str:
        count, total = numbers[f"{seed} {good}"], numbers[f"{seed} {good}"] + numbers[f"{seed} {bad}"]
        return f"{count}/{total} ({count / max(1, total):.1%})"

    return f"{label:<8} " + "; ".join(
        f"on {words}: reported {part(seed, 'reported', 'missed')}, no failing case added {numbers[f'{seed} hidden']}, "
        f"green {part(seed, 'green', 'red')}"
        for seed, words in (("same", "the accepted seed"), ("other", "others"))
    )


@click.command(help=__doc__)
@click.argument("components", nargs=-1, type=click.Choice(COMPONENTS))
@click.option("--firsts", default=10, help="Accept this many faults of each component, one at a time.")
@click.option("--seconds", default=3, help="Pair each with this many others.")
@click.option("--seeds", type=click.IntRange(1), default=3, help="Run each alone on this many other seeds.")
@click.option("--examples", type=int, help="Cases per family; by default those of the default run.")
@click.option("--shrink-for", default=30.0, help="The seconds for shrinking one failure, and for experiments.")
@click.option("--draw", default=0, help="The seed by which the faults are drawn.")
def main(
    components: Sequence[str], firsts: int, seconds: int, seeds: int, examples: int | None, shrink_for: float, draw: int
) -> None:
    total: Counter[str] = Counter()
    # Faults that crash log a traceback for every case.
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        for component in components or COMPONENTS:
            forget_cases()
            numbers: Counter[str] = Counter()
            for first, partners in drawn(component, draw, seconds):
                if numbers["firsts"] == firsts:
                    break
                base = Settings(only=(component,), examples=examples, shrink_for=shrink_for)
                numbers += _measure(first, partners, base, seeds, Path(folder, "known.json"))
            print(_row(component, numbers), flush=True)
            total += numbers
    print(_row("all", total))


if __name__ == "__main__":
    main()
