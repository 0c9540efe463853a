"""The implementation under test. Run as a module, this is the child process that holds a Python adapter."""

import contextlib
import shlex
import sys
from collections.abc import Callable
from typing import Any

from ...oracle.data import Data
from ..common.errors import NoVerdict
from ..protocol.server import Server, serve
from . import registry
from .loading import load, users_object


class Implementation(Data, frozen=True):
    """How to start it: as a Python adapter or as a command."""

    adapter: str = ""
    cmd: str = ""
    in_process: bool = False
    folder: str | None = None
    """Where to start it, if a settings file in another folder named it."""

    def flags(self) -> list[str]:
        return ["--cmd", self.cmd] if self.cmd else ["--adapter", self.adapter]

    def command(self) -> list[str]:
        return shlex.split(self.cmd) if self.cmd else [sys.executable, "-P", "-m", __name__, self.adapter]

    def server(self) -> Server:
        return Server(self.adapter, load(self.adapter))

    def extra(self, method: str) -> Callable[..., Any] | None:
        """A method that a target offers outside the protocol: `prepare`, `standalone` or `stand_in`."""
        if registry.find(self.adapter):
            return getattr(load(self.adapter), method, None)
        return self._users_standalone if method == "standalone" and ":" in self.adapter else None

    def stand_in(self) -> "Implementation | None":
        """A quicker adapter that has many of this one's defects, if it names one."""
        name = method() if (method := self.extra("stand_in")) else ""
        return Implementation(name, in_process=self.in_process, folder=self.folder) if name else None

    def _users_standalone(self, operation: str, *details: Any) -> dict[str, str]:
        """That of a `Compiler` named as `file.py:load`. No other adapter of a user's is started in this process."""
        if operation != "run_structured":
            return {}
        with contextlib.chdir(self.folder or "."):
            is_compiler = hasattr(users_object(self.adapter), "standalone")
            return dict(load(self.adapter).standalone(operation, *details)) if is_compiler else {}


if __name__ == "__main__":
    try:
        serve(Implementation(sys.argv[1]).server)
    except NoVerdict as error:
        sys.exit(str(error))
