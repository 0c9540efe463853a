"""Which source of cases catches the most faults: Hypothesis, Hypothesis with `target()`, or the seeded generator?

`target()` steers towards cases with many features. Faults that need a large case or a strict rule are left out.
"""

import time
from collections.abc import Callable
from functools import partial
from statistics import mean
from typing import Any

import click
import hypothesis

from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.artefact import Artefact
from anfcheck.conformance.runner.trials.generation import Batch, Search, sample
from anfcheck.strategies.family import AnyFamily
from anfcheck.strategies.operation import Support
from variants.variant import variants
from variants.witnessing import shown_by

from .faults import is_strict


def drawn(family: AnyFamily, support: Support, seed: int, examples: int) -> list[Any]:
    return [each.case for each in Search(family, support, seed, Batch(drawn=examples)).cases()]


def targeted(family: AnyFamily, support: Support, seed: int, examples: int) -> list[Any]:
    cases = []

    @hypothesis.seed(seed)
    @hypothesis.settings(max_examples=examples, deadline=None, suppress_health_check=list(hypothesis.HealthCheck))
    @hypothesis.given(family.strategy(support))
    def collect(case: Any) -> None:
        cases.append(case)
        hypothesis.target(len(set(family.features(case))))

    collect()
    return cases


SOURCES: dict[str, Callable[[AnyFamily, Support, int, int], list[Any]]] = {
    "Hypothesis": drawn,
    "Hypothesis with target()": targeted,
    "seeded generator": lambda *arguments: list(sample(*arguments)),
}


@click.command(help=__doc__)
@click.argument("families", nargs=-1, required=True)
@click.option("--seeds", default=10, show_default=True)
@click.option("--examples", default=50, show_default=True, help="The cases of each seed.")
def main(families: tuple[str, ...], seeds: int, examples: int) -> None:
    for family in map(catalog.family, families):
        faults = [
            one
            for name, one in variants(family.component).items()
            if name.startswith("fault/") and family.operation in one.handlers and not (one.needs_size or is_strict(one))
        ]
        print(f"{family.id}, {len(faults)} faults\n{'source':<26}{'caught':>7}{'ms a case':>11}")
        for name, source in SOURCES.items():
            started = time.process_time()
            runs = [source(family, family.operation.full_support, seed, examples) for seed in range(seeds)]
            milliseconds = 1000 * (time.process_time() - started) / (seeds * examples)
            caught = mean(
                sum(any(map(partial(shown_by, fault), map(partial(Artefact, family), run))) for fault in faults)
                for run in runs
            )
            print(f"{name:<26}{caught:>7.1f}{milliseconds:>11.1f}", flush=True)


if __name__ == "__main__":
    main()
