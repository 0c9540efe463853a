"""Implementations that differ from the oracle on purpose: known-wrong ones, and legal ones."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from anfcheck.strategies.components import COMPONENTS
from anfcheck.strategies.operation import AnyOperation, Support

Handler = Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class Variant:
    name: str
    """`fault/COMPONENT-...` or `legal/COMPONENT-...`."""
    summary: str
    handlers: Mapping[AnyOperation, Handler]
    """The operations it offers. It offers no others."""
    supports: Mapping[AnyOperation, Support] = field(default_factory=dict)
    """Where it supports less than everything."""
    caught_by: tuple[str, ...] = ()
    """Properties that it is tested to fail, on cases that a run with `--strict` found."""
    rules: tuple[str, ...] = ()
    """The rules it breaks."""
    upstream: str = ""
    """The MindSpore commit that mended this fault, or the project in which it was reported."""
    blind: bool = False
    """It was written from the rules alone, without sight of the strategies and properties."""
    needs_size: bool = False
    """It is right on cases of ordinary size, and wrong once some count or magnitude is large."""


_VARIANTS: dict[str, Variant] = {}


def add(variant: Variant) -> None:
    if variant.name in _VARIANTS:
        raise ValueError(f"there is already an implementation {variant.name}")
    _VARIANTS[variant.name] = variant


def fault(
    id: str,
    operation: AnyOperation,
    *,
    rules: tuple[str, ...],
    caught_by: tuple[str, ...] = (),
    upstream: str = "",
    blind: bool = False,
    needs_size: bool = False,
    support: Support | None = None,
) -> Callable[[Handler], Handler]:
    """Make the decorated function the known-wrong implementation `fault/ID`. Its docstring says what is wrong."""

    def decorate(handler: Handler) -> Handler:
        handlers, supports = {operation: handler}, {operation: support} if support else {}
        add(
            Variant(f"fault/{id}", _summary(handler), handlers, supports, caught_by, rules, upstream, blind, needs_size)
        )
        return handler

    return decorate


def legal(id: str, operation: AnyOperation, support: Support | None = None) -> Callable[[Handler], Handler]:
    """Make the decorated function the legal implementation `legal/ID`. Its docstring says how it differs."""

    def decorate(handler: Handler) -> Handler:
        add(Variant(f"legal/{id}", _summary(handler), {operation: handler}, {operation: support} if support else {}))
        return handler

    return decorate


def _summary(handler: Handler) -> str:
    return " ".join((handler.__doc__ or "").split("\n\n")[0].split())


def component_of(name: str) -> str:
    return name.partition("/")[2].partition("-")[0]


def variants(component: str) -> dict[str, Variant]:
    """One component's variants by name: those of faults/COMPONENT/*.py and of legal/COMPONENT*.py."""
    for folder, prefix in ((f"faults.{component}", ""), ("legal", component)):
        package = importlib.import_module(f".{folder}", __package__)
        for module in pkgutil.iter_modules(package.__path__):
            if module.name.startswith(prefix):
                importlib.import_module(f".{module.name}", package.__name__)
    return {name: _VARIANTS[name] for name in sorted(_VARIANTS) if name.split("/")[1].startswith(f"{component}-")}


def all_variants() -> dict[str, Variant]:
    return {name: variant for component in COMPONENTS for name, variant in variants(component).items()}
