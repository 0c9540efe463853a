"""Does Hypothesis's `target()` find faults sooner? Here it steers towards cases with many features."""

from statistics import median
from typing import Any

import click
import hypothesis

from anfcheck.conformance.common import catalog
from anfcheck.conformance.protocol.client import Client
from anfcheck.conformance.runner.trials.judging import judges_for, run_case
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.properties.property import Violation
from anfcheck.strategies.family import AnyFamily
from variants.variant import Variant, variants

from .faults import is_strict


def drawn(family: AnyFamily, seed: int, examples: int, targets: bool) -> list[Any]:
    cases = []

    @hypothesis.seed(seed)
    @hypothesis.settings(max_examples=examples, deadline=None, suppress_health_check=list(hypothesis.HealthCheck))
    @hypothesis.given(family.strategy(family.operation.full_support))
    def collect(case: Any) -> None:
        cases.append(case)
        if targets:
            hypothesis.target(len(set(family.features(case))))

    collect()
    return cases


def first_failure(fault: Variant, family: AnyFamily, cases: list[Any]) -> int | None:
    checks = [one for one in catalog.properties(family.component) if one.id in fault.caught_by]
    judges = judges_for(family, checks, family.operation.full_support, {})
    with Client(Implementation(fault.name, in_process=True), 0) as client:
        for number, case in enumerate(cases, start=1):
            if any(isinstance(one, Violation) for one in judges.judge(run_case(client, family, case)).values()):
                return number
    return None


@click.command(help=__doc__)
@click.argument("families", nargs=-1, required=True)
@click.option("--seeds", default=3)
@click.option("--examples", default=200)
def main(families: tuple[str, ...], seeds: int, examples: int) -> None:
    for family in map(catalog.family, families):
        faults = [
            one
            for name, one in variants(family.component).items()
            if name.startswith("fault/") and family.operation in one.handlers and not (one.needs_size or is_strict(one))
        ]
        for targets in (False, True):
            draws = [drawn(family, seed, examples, targets) for seed in range(seeds)]
            found = [first_failure(fault, family, cases) for cases in draws for fault in faults]
            caught = [number for number in found if number]
            told = f"caught {len(caught)} of {len(found)}, after a median of {median(caught):g} cases"
            print(f"{family.id}, {'with' if targets else 'without'} target(): {told}", flush=True)


if __name__ == "__main__":
    main()
