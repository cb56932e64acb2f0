"""One new file among the operators, and nothing else, makes a whole operator."""

import ast
import json
import os
import re
import shlex
import shutil
from functools import partial

import jsonschema
import pytest
import yaml

from kernelgate.operators import OPERATORS
from support import ROOT

TOY = ROOT / "tests" / "toy"
CASES = """
defaults: {op: amplify, input: {shape: {n: 2, c: 3, h: 5, w: 6}}}
cases:
  - {name: plain, layout: [NCHW, NHWC], seed: [0, 1, 2]}
  - {name: strided, gains: {strides: flipped}, history: {strides: [sparse, flipped]}}
  - {name: signed, polarity: [inverted, silent]}
  - name: literal
    input: {shape: 1x1x1x2, values: [1, 2]}
    gains: {values: [-3]}
    history: {values: [1, 2, -3, -6]}
"""
PYTHON_KERNEL = """
import numpy as np
import kernelgate

def amplify(src, gains, dst, history, params):
    before = kernelgate.to_nchw(src, params.layout)
    sign = {"straight": 1, "inverted": -1, "silent": 0}[params.polarity]
    after = before * gains[:, :, None, None] * sign
    return kernelgate.from_nchw(after, params.layout), np.stack([before, after], axis=2)
"""


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    for folder, target in (("harness", ""), ("adapters", "adapters"), ("cases", "cases")):
        shutil.copytree(ROOT / folder, site / "kernelgate" / target)
    shutil.copy(TOY / "amplify.py", site / "kernelgate" / "operators")
    return os.environ | {"PYTHONPATH": str(site)}


@pytest.fixture
def toy(kg, installation):
    kg.write("x.yaml", CASES)
    return partial(kg, env=installation)


def c_kernel(kg, old="", new=""):
    return kg.write("kernel.c", (TOY / "kernel.c").read_text().replace(old, new))


def test_it_is_parsed_listed_and_in_the_schema(kg, toy):
    ids = toy("list", "x.yaml").splitlines()
    assert len(ids) == 11
    assert "signed/amplify-linear-float32-NCHW-2x3x5x6-to-2x3x5x6,polarity=silent" in ids
    jsonschema.validate(yaml.safe_load(CASES), json.loads(toy("schema")))
    kg.write("bad.yaml", "cases:\n- {op: amplify, input: {shape: 1x2x3x4}, gains: {shape: 1x3}}")
    assert "bad.yaml:2: gains.shape must be [1, 2]" in toy("list", "bad.yaml", status=2)


def test_it_runs_on_python_and_c_kernels_and_on_random_cases(kg, toy):
    backends = ("-b", kg.write("numpy_kernel.py", PYTHON_KERNEL), "-b", c_kernel(kg))
    toy("run", "x.yaml", *backends)
    passes = [result["backend"] for result in kg.results() if result["status"] == "pass"]
    assert passes == ["numpy_kernel"] * 9 + ["kernel"] * 6
    toy("fuzz", "-b", "kernel.c", "--seconds=0.5")
    assert any("/amplify-" in r["case"] for r in kg.results() if r["status"] == "pass")


@pytest.mark.parametrize(
    ("supports", "reached"),
    [
        ("null", set()),
        ("{dtype: float32}", set()),
        ("{polarity: any}", {"inverted"}),
        ("{polarity: [straight, silent]}", {"silent"}),
    ],
)
def test_a_new_setting_or_value_reaches_only_a_kernel_that_names_it(kg, toy, supports, reached):
    kg.write("kernel.py", PYTHON_KERNEL)
    kg.write("kernelgate.yaml", f"backends: {{k: {{use: kernel.py, supports: {supports}}}}}")
    toy("run", "x.yaml")
    passed = [result["case"] for result in kg.results() if result["status"] == "pass"]
    assert {case.partition("polarity=")[2] for case in passed} - {""} == reached


def test_a_fault_in_its_second_output_is_located_shrunk_and_reported(kg, toy):
    kernel = c_kernel(kg, "slices[kept[2]] = after", "slices[kept[2]] = after + (x == 4)")
    text = toy("run", "x.yaml", "-b", kernel, status=1)
    assert "only in the history and in slice 1 and in column 4" in text
    assert re.search(r"z=1 y=\d x=4 c=\d of the history", text)
    [smallest] = kg.saved()["reductions"]
    assert yaml.safe_load(smallest["text"])["cases"][0]["input"]["shape"] == [1, 1, 1, 5]
    toy(*shlex.split(smallest["command"])[1:], status=1)
    assert kg.saved()["pictures"][0]["layers"]["actual"]["shape"] == [2, 3, 5, 6]
    for report in ("report.html", "summary.md", "junit.xml"):
        assert "in the history" in kg.read(f"reports/latest/{report}")


def test_its_rival_is_named(kg, toy):
    kernel = c_kernel(kg, "* *AT(gains, n, c)", "* __builtin_fabsf(*AT(gains, n, c))")
    assert "it drops the sign of the gain" in toy("run", "x.yaml", "-b", kernel, status=1)


def test_every_operand_is_guarded(kg, toy):
    kernel = c_kernel(kg, "slices[0] = before;", "")
    assert "history elements were never written" in toy("run", "x.yaml", "-b", kernel, status=1)


def test_no_code_outside_the_operators_names_one():
    names = {*OPERATORS, *map(str.upper, OPERATORS), "matrix"}
    for path in (ROOT / "harness").rglob("*.py"):
        # `reference` has had `matrix` among its parameters from the start. ONNX's nodes and the
        # libraries' signatures are translated to operators, as by an adapter.
        is_exempt = {"operators", "arrays.py", "models", "likes.py"} & {
            *path.relative_to(ROOT).parts
        }
        if not is_exempt:
            nodes = list(ast.walk(ast.parse(path.read_text())))
            words = {node.value for node in nodes if isinstance(node, ast.Constant)}
            words |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
            assert not words & names, path
