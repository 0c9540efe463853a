"""The one list of targets. A target is a real implementation that `--adapter NAME[/ARGUMENT]` starts.

A target is a module with `load(argument)`, which returns a Python adapter. The first paragraph of its docstring is what
`anfcheck list` shows. It may set `TIMEOUT` and `SHRINK_FOR`, in seconds, and `EXAMPLES`, in place of the defaults of
those options. Importing it must be quick, so it imports its compiler only when it is loaded or asked.

Another package adds a target by naming such a module in the entry point group `anfcheck.targets`.
"""

import importlib
import inspect
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from types import ModuleType

from ..common.errors import NoVerdict
from ..common.user_modules import describe

_OURS = {
    "mindspore": "mindspore.adapter",
    "iree": "iree.adapter",
    "tvm": "tvm.adapter",
    "onnxruntime": "onnxruntime.adapter",
    "openvino": "openvino.adapter",
    "torch": "torch.adapter",
    "jax": "jax.adapter",
    "tensorflow": "tensorflow.adapter",
    "litert": "litert.adapter",
    "onnxscript": "optimisers.onnxscript",
    "onnxslim": "optimisers.onnxslim",
    "onnxsim": "optimisers.onnxsim",
    "onnxoptimizer": "optimisers.onnxoptimizer",
    "omnimalloc": "planners.omnimalloc",
    "vela": "planners.vela",
    "executorch": "planners.executorch",
    "csv": "planners.csv",
}
_RESERVED = ("oracle", "fault", "legal")


@dataclass(frozen=True)
class Target:
    name: str
    module_name: str

    @property
    def module(self) -> ModuleType:
        try:
            module = importlib.import_module(self.module_name)
        except (Exception, SystemExit) as error:
            raise NoVerdict(f"the target {self.name} cannot be imported: {describe(error)}") from None
        if not callable(getattr(module, "load", None)):
            raise NoVerdict(f"the target {self.name} is the module {self.module_name}, which lacks `load(argument)`")
        return module

    @property
    def summary(self) -> str:
        try:
            return " ".join((inspect.getdoc(self.module) or "").split("\n\n")[0].split())
        except NoVerdict as error:
            return f"Unusable: {error}"

    @property
    def defaults(self) -> dict[str, str]:
        """By the name of the option."""
        names = {option: option.upper().replace("-", "_") for option in ("timeout", "shrink-for", "examples")}
        return {option: str(value) for option, name in names.items() if (value := getattr(self.module, name, None))}


@cache
def targets() -> dict[str, Target]:
    """Ours first. Another package cannot take a name of ours."""
    modules = {name: f"{__package__}.{module}" for name, module in _OURS.items()}
    for entry in entry_points(group="anfcheck.targets"):
        if entry.name not in _RESERVED:
            modules.setdefault(entry.name, entry.module)
    return {name: Target(name, module) for name, module in modules.items()}


def find(adapter: str) -> Target | None:
    """The target that a value of `--adapter` names, if it names one."""
    name = adapter.partition("/")[0]
    return None if name in _RESERVED else targets().get(name)
