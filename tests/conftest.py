import os
import shutil
from pathlib import Path

import pytest

from support import SMALL_CASES, Workspace

# The tests start hundreds of processes, in each of which idle BLAS threads would spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# It needs the environment of `make runtimes`, which names it.
collect_ignore = ["test_runtimes.py"]


@pytest.fixture
def kg(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.write("small.yaml", SMALL_CASES)
    return workspace


def missing(name):
    """Skips the test, except in CI, which installs everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


@pytest.fixture(scope="session")
def needs():
    """Gives the path of the first of these programs that is installed."""
    return lambda *names: (
        next(filter(None, map(shutil.which, map(str, names))), None) or missing(names[0])
    )


@pytest.fixture(scope="session")
def needs_header():
    return lambda name: Path("/usr/include", name).exists() or missing(name)
