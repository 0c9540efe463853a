"""The cases of one batch. They depend on the seed, the family, the batch and the adapter's features, and no more."""

from typing import Any
from unittest import mock

import hypothesis
from hypothesis.internal import constants_ast
from hypothesis.internal.conjecture import providers

from ...oracle.operation import Support
from ...strategies.choices import quick
from ...strategies.family import AnyFamily


def generate(family: AnyFamily, support: Support, seed: int, batch: str, count: int) -> list[Any]:
    """`count` cases. Asking for more gives the same ones first."""
    cases: list[Any] = []
    # Hypothesis always begins with the simplest case, which only the first batch needs.
    skipped = 0 if batch == "0" else 1

    @hypothesis.seed(f"{seed} {family.id} {batch}")
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=count + skipped,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(quick(lambda pick: family.build(pick, support)))
    def collect(case: Any) -> None:
        cases.append(case)

    # Left alone, Hypothesis parses every local module for constants, and caches them in the user's folder.
    with mock.patch.object(providers, "_get_local_constants", constants_ast.Constants, create=True):
        collect()
    return cases[skipped:]
