"""The components, and their operations. A component is imported when one of its operations is first asked for."""

import importlib
from collections.abc import Collection

from .operation import AnyOperation

COMPONENT_OF = {
    "stack": "stack",
    **dict.fromkeys(("run_program", "run_structured"), "runtime"),
    **dict.fromkeys(("assign_labels", "lower"), "labels"),
    "anf": "anf",
    **dict.fromkeys(("plan", "ancestors", "stream_summary", "may_share"), "somas"),
}
"""By the name of an operation."""
COMPONENTS = tuple(dict.fromkeys(COMPONENT_OF.values()))


def operations(*components: str) -> dict[str, AnyOperation]:
    """The operations of these components, or of all, by name."""
    modules = [importlib.import_module(f".{name}.operations", __package__) for name in components or COMPONENTS]
    return {operation.name: operation for module in modules for operation in module.OPERATIONS}


def operations_named(names: Collection[str]) -> dict[str, AnyOperation]:
    """Those of these names that are operations, in the usual order."""
    return {name: operations(component)[name] for name, component in COMPONENT_OF.items() if name in names}
