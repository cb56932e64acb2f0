"""init fits the project that it finds."""

import shutil
import subprocess

import onnx.parser
import pytest
import yaml

from support import ROOT

WORKFLOW = ".github/workflows/kernelgate.yml"


def backends(kg):
    return yaml.safe_load(kg.read("kernelgate.yaml"))["backends"]


def installs(kg):
    steps = yaml.safe_load(kg.read(WORKFLOW))["jobs"]["conformance"]["steps"]
    return [step["run"] for step in steps if step.get("run", "").startswith("pip install")]


def write_model(kg, name):
    body = "s = Constant<value = float[4] {1, 1, 2, 2}>() y = Resize(x, , s)"
    header = '<ir_version: 9, opset_import: ["": 19]>'
    model = onnx.parser.parse_model(f"{header} g (float[1,2,5,7] x) => (y) {{ {body} }}")
    kg.write(name, model.SerializeToString())


@pytest.mark.parametrize(("kind", "imports"), [("python", "numpy"), ("torch", "torch.nn")])
def test_a_project_without_a_kernel_gets_an_example_in_its_language(kg, kind, imports):
    kg.write("train.py", f"import {imports}")
    kg.write("env/pyvenv.cfg", "")
    kg.write("env/lib/module.c", "")
    kg("init")
    assert ("like" in backends(kg)["mine"]) == (kind == "torch")
    assert "Gate passed" in kg("run", "--budget=60", "-k", "explore", "-k", "by-hand")


def test_a_triton_kernel_is_found_and_needs_no_edit(kg):
    pytest.importorskip("triton")
    source = (ROOT / "examples/triton/upsample.py").read_text()
    kg.write("ops/up.py", source.replace("def upsample(", "def upsample_bilinear2d("))
    kg("init")
    assert [entry["use"] for entry in backends(kg).values()] == ["ops/up.py:upsample_bilinear2d"]
    assert installs(kg) == ["pip install torch triton"]
    kg("run", "--budget=30")


@pytest.mark.parametrize(
    ("source", "like"),
    [
        ("import torch\ndef fast_nearest(x, output_size): ...", "aten.upsample_nearest2d"),
        ("import torch\ndef _upsample_bicubic2d_aa(x, size, align): ...", "aten._upsample_bicubic2d_aa"),
        ("import torch\ndef up(x, size=None, scale_factor=None): ...", "torch.nn.functional.interpolate"),
        ("import torch\ndef warp(x, grid, mode): ...", "torch.nn.functional.grid_sample"),
        ("import torch\ndef grid_sampler_3d(x, grid, a, b, c): ...", "aten.grid_sampler_3d"),
        ("import torch\nclass Bilinear(torch.autograd.Function):\n def forward(ctx, x, size, a): ...", "aten.upsample_bilinear2d"),
        ("def my_resize(src, dsize): ...", "cv2.resize"),
        ("def resize(src, dst, params): ...", None),
    ],
)  # fmt: skip
def test_a_function_s_signature_is_recognised(kg, source, like):
    kg.write("k.py", source)
    kg("init")
    [entry] = backends(kg).values()
    assert (entry["use"].partition(":")[0], entry.get("like")) == ("k.py", like)


def test_a_model_is_found_whatever_its_name(kg):
    write_model(kg, "out: #1/seg.onnx")
    kg("init")
    assert "onnxruntime: right" in kg("run")
    assert installs(kg) == ["pip install onnx onnxruntime"]


def test_where_it_cannot_tell_it_asks_and_writes_nothing(kg):
    write_model(kg, "seg.onnx")
    kg.write("k.py", "import torch\ndef interpolate(x, size, mode): ...")
    assert "torch and onnx; choose one with --kind" in kg("init", status=2)
    assert not (kg.path / "kernelgate.yaml").exists()
    kg("init", "--kind=onnx")
    assert "onnxruntime" in backends(kg)


@pytest.mark.parametrize("own", [None, "*.o\n"])
def test_git_ignores_the_reports_and_a_gitignore_is_left_alone(kg, needs, own):
    if own:
        kg.write(".gitignore", own)
    shutil.copy(ROOT / "tests/kernels/base.c", kg.path)
    kg("init")
    subprocess.run([needs("git"), "init", "-q"], cwd=kg.path, check=True)
    paths = ["reports/latest/report.html", "kernelgate/baseline.txt"]
    ignored = subprocess.check_output(["git", "check-ignore", *paths], cwd=kg.path, text=True)
    assert ignored.split() == paths[:1]
    assert not own or kg.read(".gitignore") == own
