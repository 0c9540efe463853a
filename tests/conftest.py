import os

import pytest

import forked_command
from anfcheck.conformance.common.garbage import seldom_collected
from ci.measure.installed import as_if_installed
from support import CHECKOUT

# In a checkout, Hypothesis takes our source for the user's, and reads all of it for constants. One cache serves all.
os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(CHECKOUT / ".hypothesis"))
# Otherwise NumPy starts a thread for each core, and these spin, in each of the hundreds of processes that we start.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def _seldom_collected():
    """A worker remembers many thousands of cases, which each search for cycles would walk."""
    with seldom_collected():
        yield


@pytest.fixture(scope="session", autouse=True)
def _as_if_installed():
    with as_if_installed():
        forked_command.start()
        yield


@pytest.fixture(scope="session")
def shared_data():
    folder = CHECKOUT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real files of ../shared/data are not here")
    return folder
