"""Each fault and legal variant as a Python adapter: `--adapter tests/variant_adapters.py:fault/ID`."""

from types import SimpleNamespace

from variants.variant import component_of, variants


def adapter(name: str) -> str:
    """The value of `--adapter` for `fault/ID` or `legal/ID`, from any folder. Any other name stays as it is."""
    return f"{__file__}:{name}" if name.startswith(("fault/", "legal/")) else name


def __getattr__(name: str) -> SimpleNamespace:
    variant = variants(component_of(name)).get(name) if "/" in name else None
    if variant is None:
        raise AttributeError(name)
    supports = {one.name: variant.supports.get(one, one.full_support) for one in variant.handlers}
    methods = {operation.name: handler for operation, handler in variant.handlers.items()}
    return SimpleNamespace(name=name, supports=supports, **methods)
