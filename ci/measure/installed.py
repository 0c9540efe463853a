"""Hypothesis reads a checkout's source for constants, taking it for the user's. It leaves an installed one alone."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

CHECKOUT = Path(__file__).resolve().parents[2]


@contextmanager
def as_if_installed() -> Iterator[None]:
    """The processes that start meanwhile find the source under `site-packages`, as after `pip install .`."""
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, "site-packages", "anfcheck")
        package.mkdir(parents=True)
        for name in ("api", "conformance", "oracle", "properties", "strategies"):
            (package / name).symlink_to(CHECKOUT / name)
        paths = filter(None, [str(package.parent), os.environ.get("PYTHONPATH")])
        with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(paths)):
            yield
