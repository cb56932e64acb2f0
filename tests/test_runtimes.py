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
        "grid_sample cubic": 99,
        "grid_sample linear": 243,
        "grid_sample nearest": 117,
        "resize cubic": 1261,
        "resize linear": 2769,
        "resize nearest": 2763,
        "roi_align linear": 468,
        "warp_affine cubic": 51,
        "warp_affine linear": 213,
        "warp_affine nearest": 108,
        "warp_perspective cubic": 320,
        "warp_perspective linear": 2312,
        "warp_perspective nearest": 329,
    },
    "scipy": {
        "remap linear": 114,
        "remap nearest": 90,
        "resize linear": 59,
        "resize nearest": 10,
        "warp_affine linear": 231,
        "warp_affine nearest": 27,
        "warp_perspective linear": 212,
        "warp_perspective nearest": 99,
    },
    "kornia": {
        "remap cubic": 43,
        "remap linear": 36,
        "remap nearest": 43,
        "warp_affine cubic": 11,
        "warp_affine linear": 30,
        "warp_affine nearest": 32,
        "warp_perspective cubic": 90,
        "warp_perspective linear": 197,
        "warp_perspective nearest": 93,
    },
    "torchvision": {
        "resize cubic": 1215,
        "resize lanczos3": 21,
        "resize linear": 2350,
        "resize nearest": 2401,
        "roi_align linear": 459,
    },
    "litert": {
        "resize linear": 343,
        "resize nearest": 21,
    },
    "litert-builtin": {
        "resize linear": 2128,
        "resize nearest": 2190,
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
