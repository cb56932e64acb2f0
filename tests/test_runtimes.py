"""The adapters of `make runtimes`, which installs their libraries and runs builtin:core first."""

import json
import subprocess
import sys

import pytest
import yaml

from adapter_checks import (
    assert_examples_show_their_faults,
    assert_no_rule_excuses_zeros,
    assert_passes_at_least,
)
from kernelgate.backends.resolve import resolve
from kernelgate.config.project import Project
from support import ROOT

CONFIG = ROOT / "reports/runtimes.yaml"
CORE_RUN = ROOT / "reports/latest/runtimes/results.json"
ENTRIES = yaml.safe_load(CONFIG.read_text())["backends"]
PASSES = {
    "openvino": {
        "grid_sample cubic": 111,
        "grid_sample linear": 271,
        "grid_sample nearest": 130,
        "resize cubic": 1402,
        "resize linear": 3096,
        "resize nearest": 3089,
        "roi_align linear": 520,
        "warp_affine cubic": 57,
        "warp_affine linear": 237,
        "warp_affine nearest": 120,
        "warp_perspective cubic": 356,
        "warp_perspective linear": 2569,
        "warp_perspective nearest": 366,
    },
    "scipy": {
        "remap linear": 311,
        "remap nearest": 162,
        "resize linear": 2613,
        "resize nearest": 550,
        "warp_affine linear": 278,
        "warp_affine nearest": 158,
        "warp_perspective linear": 2765,
        "warp_perspective nearest": 429,
    },
    "kornia": {
        "remap cubic": 63,
        "remap linear": 125,
        "remap nearest": 71,
        "resize area": 10,
        "resize cubic": 1313,
        "resize linear": 2438,
        "resize nearest": 2343,
        "warp_affine cubic": 28,
        "warp_affine linear": 112,
        "warp_affine nearest": 66,
        "warp_perspective cubic": 179,
        "warp_perspective linear": 942,
        "warp_perspective nearest": 186,
    },
    "torchvision": {
        "resize cubic": 1351,
        "resize lanczos3": 24,
        "resize linear": 2612,
        "resize nearest": 2668,
        "roi_align linear": 510,
    },
    "litert": {
        "resize linear": 2469,
        "resize nearest": 2796,
    },
    "litert-builtin": {
        "resize linear": 2365,
        "resize nearest": 2796,
    },
}


@pytest.fixture(scope="module")
def core_run():
    return json.loads(CORE_RUN.read_text())


@pytest.mark.parametrize("name", ENTRIES)
def test_the_example_of_each_known_deviation_shows_it(kg, name):
    entry = {"use": name, **ENTRIES[name]}
    if "python" in entry:
        entry["python"] = str(CONFIG.parent / entry["python"])
    assert_examples_show_their_faults(kg, name, entry)


@pytest.mark.parametrize("name", ENTRIES)
def test_no_rule_excuses_zeros_where_the_library_is_right(name):
    [backend] = resolve(name, Project(CONFIG))
    assert_no_rule_excuses_zeros(backend)


@pytest.mark.parametrize("name", ENTRIES)
def test_each_passes_the_core_suite(core_run, name):
    assert_passes_at_least(core_run, name, PASSES[name])


def test_openvino_s_telemetry_is_never_imported():
    script = """
import sys
import numpy as np
from kernelgate import Params
from kernelgate.adapters import openvino
from kernelgate.model import Layout

src, dst = np.ones((1, 1, 2, 2), "float32"), np.empty((1, 1, 3, 3), "float32")
params = Params(op="resize", name="", mode="linear", dtype="float32", layout=Layout.NCHW, size=(3, 3))
assert openvino.resize(src, dst, params).run().all()
assert not [name for name in sys.modules if "telemetry" in name]
"""
    subprocess.run([sys.executable, "-P", "-c", script], check=True)


def test_litert_s_delegate_can_be_turned_off(kg):
    # The delegate and the built-in kernel round float32 differently.
    kg.write("x.yaml", "cases: [{layout: NHWC, input: {shape: 1x9x9x3}, size: [31, 29]}]")
    kg("run", "x.yaml", "--config", CONFIG, "-b", "litert", "-b", "litert-builtin", "--out", "out")
    delegated, builtin = kg.results("out")
    assert delegated["output_digest"] != builtin["output_digest"]
