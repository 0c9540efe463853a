"""Registering a subclass of the oracle as a fault."""

from collections.abc import Callable

from ....oracle.anf.algo import AnfAlgo
from ....oracle.anf.operations import ANF
from ...variant import Variant, add


def wrong(name: str, rule: str, *caught_by: str, upstream: str = "") -> Callable[[type[AnfAlgo]], type[AnfAlgo]]:
    """Make the decorated class `fault/anf-NAME`. Its docstring says what is wrong."""

    def decorate(algo: type[AnfAlgo]) -> type[AnfAlgo]:
        summary = " ".join((algo.__doc__ or "").split())
        properties = tuple(f"anf.{id}" for id in caught_by)
        add(Variant(f"fault/anf-{name}", summary, {ANF: algo.play}, {}, properties, tuple(rule.split()), upstream))
        return algo

    return decorate
