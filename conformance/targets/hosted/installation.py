"""Finds the Python environment that holds a compiler. It may be another one than ours, with nothing of ours in it."""

import functools
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ....oracle.data import Data
from ...common.errors import NoVerdict

# Importing a compiler takes seconds, so the probe only locates it.
PROBE = """
import importlib.metadata, json, platform, sys, sysconfig
found = [importlib.metadata.distribution(name) for name in sys.argv[1:]]
print(json.dumps({
    "python": sys.executable,
    "version": found[0].version,
    "packages": str(found[0].locate_file("")),
    "python_headers": sysconfig.get_path("include"),
    "versions": [
        *(f"{each.name} {each.version}" for each in found),
        f"Python {platform.python_version()}",
        f"{platform.system()} {platform.machine()}",
    ],
}))
"""


class Installation(Data, frozen=True):
    python: str
    """The interpreter that can import it."""
    version: str
    packages: str
    """The folder that it is installed in, such as `site-packages`."""
    python_headers: str
    versions: tuple[str, ...] = ()
    """For a bug report: each distribution with its release, then Python's, then the platform."""


@dataclass(frozen=True)
class Requirement:
    target: str
    distributions: tuple[str, ...]
    """What pip must have installed. The version of the first is the target's."""

    @property
    def variable(self) -> str:
        return f"ANFCHECK_{re.sub('[^A-Z0-9]', '_', self.target.upper())}_PYTHON"

    def find(self, python: str | None = None) -> Installation:
        """The compiler as the given interpreter sees it; else the one that the variable names; else ours."""
        return _probe(self, python or os.environ.get(self.variable) or sys.executable)


@functools.cache
def _probe(wanted: Requirement, python: str) -> Installation:
    names = " ".join(wanted.distributions)
    remedy = f"Run `pip install {names}`, or set {wanted.variable} to the `python` of an environment that has it."
    command = [os.path.abspath(python) if os.sep in python else python, "-c", PROBE, *wanted.distributions]
    try:
        # Away from the working directory, where a checkout of the compiler would be found first.
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd=Path(os.sep), check=True)
        return msgspec.json.decode(done.stdout, type=Installation)
    except OSError as error:
        raise NoVerdict(f"cannot start {python}: {error.strerror}. {remedy}") from None
    except (subprocess.CalledProcessError, msgspec.DecodeError):
        raise NoVerdict(f"{python} has no {wanted.target}. {remedy}") from None
