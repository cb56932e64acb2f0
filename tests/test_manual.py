"""The manual's examples, as a reader would follow them."""

import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from kernelgate.casefile.loader import load_suite
from kernelgate.config.project import Config, read_model
from kernelgate.model import Precision
from support import BASE, ON_PATH, ROOT, one_case

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
COMMITTER = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "test"), ("EMAIL", "test@example.org"))
}


def printed_by(kg, line):
    status = int(match[1]) if (match := re.search(r"# exits (\d)", line)) else 0
    done = subprocess.run(
        shlex.split(line, comments=True),
        cwd=kg.path,
        env=ON_PATH | COMMITTER,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, line + done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual_runs(kg, page):
    """A block that names a file in its first line is written there, and `sh` blocks are run.

    A `text` block that follows one must be in what it printed, but for what "..." leaves out.
    """
    shutil.copy(BASE, kg.path / "kernel.c")
    noise = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)
    Image.fromarray(noise).save(kg.path / "photo.png")
    printed = None
    for language, body in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M):
        if named := re.match(r"(?:#|//) ([\w/.]+\.(?:yaml|py|c))\n", body):
            kg.write(named[1], body)
        if language == "yaml" and re.search("^backends:", body, re.MULTILINE):
            read_model(kg.path / kg.write("checked.txt", body), Config)
        elif language == "yaml" and re.search("^cases:", body, re.MULTILINE):
            assert load_suite([kg.path / kg.write("checked.txt", body)])
        elif language == "text" and printed:
            for line in body.splitlines():
                assert line.removesuffix("...") in printed
        lines = body.splitlines() if language == "sh" else []
        printed = "".join(printed_by(kg, line) for line in lines)


@pytest.mark.parametrize("page", sorted(ROOT.glob("*.md")), ids=lambda page: page.name)
def test_the_links_outside_the_built_manual_hold(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (ROOT / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (ROOT / target).read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.parametrize(
    ("dtype", "row", "bits", "shown"),
    [
        ("float32", [0, 203], None, "0.00058"),
        ("uint8", [0, 203], None, "0.100"),
        ("uint8", [0, 203], 7, "3.197"),
        ("uint8", [100, 110], 7, "0.16"),
    ],
)
def test_the_worked_example_has_the_real_slack(dtype, row, bits, shown):
    case = one_case(dtype=dtype, input={"values": [row]}, size=[1, 5])
    [tile] = case.expect(case.make_inputs(), Precision(weight_bits=bits))
    assert f"{tile.largest_slack:.{len(shown) - 2}f}" == shown
    assert shown in (ROOT / "docs/explanation/limits.md").read_text()
