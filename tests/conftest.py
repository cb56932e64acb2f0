import os
import shutil

import pytest

from support import SMALL_CASES, Workspace

# The tests start hundreds of processes, in each of which idle BLAS threads would spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def kg(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.write("small.yaml", SMALL_CASES)
    return workspace


@pytest.fixture(scope="session")
def needs():
    """Gives a program's path. A missing one skips the test, except in CI, which installs them."""

    def find(*names):
        if found := next(filter(None, map(shutil.which, map(str, names))), None):
            return found
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"{names[0]} is not installed"
        )

    return find
