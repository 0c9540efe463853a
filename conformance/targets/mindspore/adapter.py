"""Real MindSpore: mindspore[/PYTHON], by default in the interpreter that ANFCHECK_MINDSPORE_PYTHON names, or ours."""

from collections.abc import Collection
from typing import Any

from ...formats.failure import Failure
from ..hosted.installation import Installation
from .anf import AnfBridge
from .runtime import REQUIREMENT, Blocks, Runtime
from .somas import SomasBridge

TIMEOUT = 120
"""The first reply waits for MindSpore's import, and the adapter tells hangs from slow runs itself."""


class MindSpore:
    """Each part starts when it is first asked something."""

    def __init__(self, installation: Installation) -> None:
        self.name = f"mindspore {installation.version}"
        runtime, blocks = Runtime("mindspore", installation), Blocks(installation=installation)
        blocks.start = runtime.start  # One process serves both, since the import takes seconds.
        anf, somas = AnfBridge(installation), SomasBridge(installation)
        self.supports = runtime.supports | blocks.supports | anf.supports | somas.supports
        self.run_program, self.run_structured = runtime.run, blocks.run_structured
        self.anf, self.plan, self.may_share = anf.anf, somas.plan, somas.may_share
        self._runtimes, self._bridges = (runtime, blocks), (anf, somas)

    def standalone(self, operation: str, request: Any, failure: Failure | None = None) -> dict[str, str]:
        runtime, blocks = self._runtimes
        return runtime.standalone(operation, request, failure) or blocks.standalone(operation, request, failure)

    def prepare(self, operations: Collection[str]) -> None:
        """Compile the bridges that these operations need, which takes longer than a reply may."""
        for bridge in self._bridges:
            if not bridge.supports.keys().isdisjoint(operations):
                bridge.prepare()


def load(argument: str) -> MindSpore:
    return MindSpore(REQUIREMENT.find(argument or None))
