"""What a new user does first: init and the examples."""

import json
import os
import re
import shutil
import subprocess
import zipfile

import pytest
import yaml

from support import ON_PATH, ROOT


def test_from_init_a_planted_bug_turns_the_gate_red_and_its_fix_green(kg):
    kg("init")
    kg("run", "--update-baseline", "--budget=100")
    source = kg.read("kernelgate/example_resize.c")
    kg.write("kernelgate/example_resize.c", source.replace("value + 0.5f", "value"))
    kg("run", "--budget=100", "--shrink-seconds=1", status=1)
    assert "It truncates instead of rounding" in kg.read("reports/latest/report.html")
    assert "rounding: truncate}]" in kg.read("reports/latest/report.html")
    assert "kept  kernelgate/example_resize.c" in kg("init")
    kg.write("kernelgate/example_resize.c", source)
    kg("run", "--budget=100")
    steps = yaml.safe_load(kg.read(".github/workflows/kernelgate.yml"))["jobs"]["conformance"][
        "steps"
    ]
    assert {"run": "kernelgate run"} in steps


COMMIT = "0123456789abcdef0123456789abcdef01234567"
WORKFLOW = ".github/workflows/kernelgate.yml"


def init_when_installed_from(kg, url, **recorded):
    """Runs init with the record that pip keeps of where a package came from."""
    kg.write("site/kernelgate-1.dist-info/METADATA", "Name: kernelgate\nVersion: 1\n")
    kg.write("site/kernelgate-1.dist-info/direct_url.json", json.dumps({"url": url, **recorded}))
    return kg("init", env=os.environ | {"PYTHONPATH": str(kg.path / "site")})


def install_step(kg):
    # A pull request from a fork gets neither.
    assert not re.search(r"\b(vars|secrets)\.", kg.read(WORKFLOW))
    steps = yaml.safe_load(kg.read(WORKFLOW))["jobs"]["conformance"]["steps"]
    return next(step for step in steps if step.get("name") == "Install kernelgate")


def run_install_step(kg):
    step = install_step(kg)
    env = ON_PATH | step["env"] | {"PIP_NO_INDEX": "1", "PIP_TARGET": "installed"}
    command = ["bash", "-e", "-c", step["run"]]
    return subprocess.run(command, cwd=kg.path, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("url", "recorded", "suffix"),
    [
        ("https://example.org/a/b.git", {}, ""),
        ("ssh://git@example.org/a/b.git", {}, ""),
        ("https://example.org/a/b.git", {"subdirectory": "tools/kg"}, "#subdirectory=tools/kg"),
    ],
)
def test_the_workflow_names_the_commit_that_was_installed(kg, url, recorded, suffix):
    git = {"vcs": "git", "commit_id": COMMIT}
    assert "edit line" not in init_when_installed_from(kg, url, vcs_info=git, **recorded)
    source = f"git+https://example.org/a/b.git@{COMMIT}{suffix}"
    assert install_step(kg)["env"] == {"KERNELGATE_SOURCE": source}


@pytest.mark.parametrize(
    "url", ["file:///clone", "https://me:token@example.org/b.git", "https://example.org/${{x}}"]
)
def test_without_a_usable_source_the_workflow_says_which_line_to_edit(kg, url):
    said = init_when_installed_from(kg, url, vcs_info={"vcs": "git", "commit_id": COMMIT})
    line = int(re.search(f"edit line (\\d+) of {WORKFLOW}", said)[1])
    assert kg.read(WORKFLOW).splitlines()[line - 1].strip() == 'KERNELGATE_SOURCE: ""'
    done = run_install_step(kg)
    assert done.returncode == 1
    assert f"Edit the KERNELGATE_SOURCE line of {WORKFLOW}" in done.stdout


def test_the_edited_workflow_installs_a_wheel_but_never_a_bare_name(kg):
    init_when_installed_from(kg, "file:///clone", dir_info={})
    with zipfile.ZipFile(kg.path / "toy-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("toy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
        wheel.writestr("toy-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("toy-1.dist-info/RECORD", "")
    unedited = kg.read(WORKFLOW)
    kg.write(WORKFLOW, unedited.replace('SOURCE: ""', "SOURCE: kernelgate"))
    assert "Edit the KERNELGATE_SOURCE line" in run_install_step(kg).stdout
    kg.write(WORKFLOW, unedited.replace('SOURCE: ""', "SOURCE: ./toy-1-py3-none-any.whl"))
    assert run_install_step(kg).returncode == 0
    assert (kg.path / "installed/toy-1.dist-info").is_dir()


def test_the_cmake_example_is_gated(kg, needs):
    shutil.copytree(ROOT / "examples/cmake_kernel", kg.path, dirs_exist_ok=True)
    cmake = needs("cmake")
    for command in (
        [cmake, "-B", "build"],
        [cmake, "--build", "build"],
        ["ctest", "--test-dir", "build"],
    ):
        subprocess.run(command, cwd=kg.path, env=ON_PATH, check=True)
    kg.write(
        "src/thumbnail.c", kg.read("src/thumbnail.c").replace("row * to.pitch", "row * to.width")
    )
    subprocess.run([cmake, "--build", "build"], cwd=kg.path, check=True)
    assert "dense output strides" in kg("run", status=1)


def test_the_board_example_times_itself_and_says_it_was_unguarded(kg):
    shutil.copytree(ROOT / "examples/board", kg.path, dirs_exist_ok=True)
    subprocess.run(["make", "board"], cwd=kg.path, check=True)
    assert "guard pages did not apply" in kg("run", "--budget=100")
    assert {result["guarded"] for result in kg.results() if result["status"] == "pass"} == {False}
    kg.write(
        "x.yaml", "cases: [{mode: nearest, dtype: uint8, input: {shape: 1x1x90x90}, size: 64x64}]"
    )
    kg("bench", "x.yaml")
    assert kg.results()[0]["timing"]["clock"] == "kernel"
