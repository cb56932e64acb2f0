import os
import shutil
from pathlib import Path

import pytest

from support import SMALL_CASES, Workspace, planted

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


@pytest.fixture(scope="module")
def browser(needs):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = needs("chromium", "chromium-browser", "google-chrome")
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@pytest.fixture
def visit(browser):
    context, surprises = browser.new_context(), []

    def open_report(workspace, fragment="", *, folder="reports/latest", width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("dialog", lambda dialog: surprises.append(dialog.message))
        page.on(
            "request",
            lambda r: r.url.split("#")[0].endswith("report.html") or surprises.append(r.url),
        )
        page.goto((workspace.path / folder / "report.html").as_uri() + fragment)
        page.wait_for_function("document.getElementById('shown')?.textContent !== ''")
        return page

    yield open_report
    context.close()
    assert surprises == []


@pytest.fixture(scope="session")
def red(tmp_path_factory):
    kg = Workspace(tmp_path_factory.mktemp("red"))
    kg.write(
        "x.yaml",
        """
        cases:
          - {name: ramp, dtype: uint8, input: {values: [[0, 1]]}, size: [1, 4]}
          - name: planes
            dtype: [uint8, float32, float64]
            input: {shape: [2, 3, 4, 5], strides: [dense, padded_rows]}
            size: [6, 7]
    """,
    )
    kernel = kg.c_kernel(planted("integer_truncation")["edits"])
    kg("run", "x.yaml", "-b", kernel, "-b", "onnxruntime", status=1)
    return kg
