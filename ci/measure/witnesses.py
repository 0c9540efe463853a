"""Finding the stored cases with which the tests show each fault."""

from contextlib import suppress

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.cases import StoredCase, restore, store
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.targets.implementation import Implementation
from variant_adapters import adapter
from variants import witnessing
from variants.variant import Variant, variants

from .hunting import hunt

_SHRINK_SECONDS = 1
"""A witness need not be the smallest, only quick to replay."""


def renew(component: str, seed: int) -> list[str]:
    """Keep the witnesses that still show their faults, and search for the others. Gives what it could not show."""
    old, new = witnessing.read(component), {}
    unshown: list[str] = []
    for name, fault in variants(component).items():
        if name.startswith("fault/"):
            wanted = set(fault.caught_by)
            new[name] = _useful(fault, old.get(name, []), wanted)
            # Stretched cases are far fewer than the others.
            for source in ("stretched", None) if fault.needs_size else (None,):
                new[name] += _useful(fault, _search(fault, wanted, seed, source), wanted) if wanted else []
            unshown += (f"{name} by {id}" for id in sorted(wanted))
    witnessing.write(component, new)
    return unshown


def _useful(fault: Variant, candidates: list[StoredCase], wanted: set[str]) -> list[StoredCase]:
    """Those that each make a further wanted property fail. It takes those properties out of `wanted`."""
    kept = []
    for stored in candidates:
        with suppress(NoVerdict):  # The rules have changed, and the case is no longer valid.
            witness = restore(stored)
            if shown := wanted & witnessing.shown_by(fault, witness):
                kept.append(store(witness.family, witness.case))
                wanted -= shown
    return kept


def _search(fault: Variant, wanted: set[str], seed: int, source: str | None) -> list[StoredCase]:
    implementation = Implementation(adapter=adapter(fault.name), in_process=True)
    report = hunt(
        Settings(implementation, only=tuple(sorted(wanted)), seed=seed, strict=True, shrink_for=_SHRINK_SECONDS),
        lambda found: wanted <= {one.failure.property for one in found},
        sieve=lambda item, examine: lambda generated: source in (None, generated.source) and examine(generated),
    )
    return [one.repro for one in sorted(report.failures, key=lambda one: one.failure.size)]
