"""Which properties a command checks, and which of them an adapter lets us check."""

from collections.abc import Mapping, Sequence

from ....properties.property import Property
from ....strategies.family import AnyFamily
from ....strategies.operation import Support
from ...common import catalog
from ...common.errors import NoVerdict
from .settings import Settings


def select(settings: Settings, components: Sequence[str] = ()) -> list[Property]:
    """The selected properties, of some components or of all. Each glob and limit must name something."""
    catalog.import_users(settings.properties)
    named = catalog.matching(settings.only) if settings.only else catalog.properties(*components)
    selected = [property for property in named if settings.strict or property.level == "required"]
    for glob in settings.only:
        if not any(catalog.matches(property.id, [glob]) for property in selected):
            raise NoVerdict(f"{glob!r} matches only strict properties; add --strict")
    if settings.require:
        catalog.matching(settings.require)
    for id in settings.limits:
        if [(property.id, property.basis) for property in catalog.matching([id])] != [(id, "measure")]:
            raise NoVerdict(f"--limit: {id} is not a measure; `anfcheck list` shows them")
    return selected


def families_to_run(selected: Sequence[Property], strict: bool) -> list[AnyFamily]:
    """The generated families that the selected properties judge.

    `answers` judges every family, but draws in only those that the run's level has other properties for.
    """
    components = {family.component for family in catalog.families(selected)}
    at_level = catalog.families(
        property
        for property in (catalog.properties(*sorted(components)) if components else ())
        if not property.id.endswith(".answers") and (strict or property.level == "required")
    )
    return [family for family in catalog.families(selected) if family.examples and family in at_level]


def lacks(family: AnyFamily, operations: Mapping[str, Support], needs: Sequence[str] = ()) -> str:
    """What the adapter would have to declare for this family and these further features; empty if nothing."""
    support = operations.get(family.operation.name)
    if support is None:
        return f"the operation `{family.operation.name}`"
    missing = [f"`{name}`" for name in dict.fromkeys((*family.needs, *needs)) if not support.has(name)]
    return f"the feature{'s' * (len(missing) > 1)} {', '.join(missing)}" if missing else ""


def lacking(property: Property, operations: Mapping[str, Support]) -> str:
    """What the adapter would have to declare for any family to serve this property; empty if nothing."""
    offered_first = sorted(property.families, key=lambda family: family.operation.name not in operations)
    missing = [lacks(family, operations, property.needs) for family in offered_first]
    return missing[0] if all(missing) else ""
