"""Functions with a library's signature, which need no glue."""

import json
import shutil
import subprocess
import sys

import pytest
import torch

import kernelgate
from support import NO_SHRINK, ROOT

IMPORTS = "import cv2, numpy as np, torch\nimport torch.nn.functional as F\naten = torch.ops.aten\n"
FUNCTION = """
class Up(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, size, align_corners):
        ctx.arguments = size, x.shape, align_corners
        return aten.upsample_bilinear2d(x.float(), size, align_corners).to(x.dtype)

    @staticmethod
    def backward(ctx, gradient):
        size, shape, align_corners = ctx.arguments
        wide = aten.upsample_bilinear2d_backward(gradient.float(), size, shape, ALIGN)
        return wide.to(gradient.dtype), None, None

def wrapped(x, size, align_corners):
    return Up.apply(x, size, align_corners).contiguous()
"""


def configure(kg, like, source, use="k.py:kernel", **entry):
    kg.write("k.py", IMPORTS + source)
    kg.write(
        "kernelgate.yaml", json.dumps({"backends": {"k": {"use": use, "like": like, **entry}}})
    )


def passed(kg):
    cases = kg.saved()["cases"]
    return [cases[result["case"]] for result in kg.results() if result["status"] == "pass"]


def causes(kg):
    return " | ".join({r["diagnosis"]["summary"] for r in kg.results() if r["diagnosis"]})


@pytest.mark.parametrize(
    ("like", "function"),
    [
        *(
            (name, name)
            for name in (
                "aten.upsample_nearest1d",
                "aten._upsample_nearest_exact3d",
                "aten.upsample_bicubic2d.vec",
                "aten._upsample_bilinear2d_aa",
                "aten.upsample_trilinear3d_backward",
                "aten.grid_sampler_2d",
                "aten.grid_sampler_3d_backward",
                "cv2.resize",
            )
        ),
        ("torch.nn.functional.interpolate", "F.interpolate"),
        ("torch.nn.functional.grid_sample", "F.grid_sample"),
    ],
)
def test_a_library_s_own_function_passes_as_itself(kg, like, function):
    configure(kg, like, f"kernel = {function}", supports={"dtype": "float32"})
    kg("run", "--budget=80", "-j1")
    assert len(passed(kg)) > 12


def test_a_kernel_that_ignores_strides_is_told_so(kg):
    source = """
def upsample_nearest2d(x, size, scales_h=None, scales_w=None):
    dense = x.as_strided(x.shape, torch.empty(x.shape).stride()) if x.stride(1) == 1 else x
    return aten.upsample_nearest2d(dense, size, scales_h, scales_w)
"""
    configure(kg, "aten.upsample_nearest2d", source, use="k.py", supports={"strides": "dense"})
    kg("run", "--budget=100", NO_SHRINK, status=1)
    assert "reads its interleaved channels as planes" in causes(kg)


@pytest.mark.parametrize("name", ["Up", "wrapped"])
def test_the_backward_of_an_autograd_function_is_checked(kg, name):
    configure(
        kg, "aten.upsample_bilinear2d", FUNCTION.replace("ALIGN", "align_corners"), f"k.py:{name}"
    )
    kg("run", "--budget=80")
    assert {case["op"] for case in passed(kg)} == {"resize", "resize_backward"}
    assert "it takes no scales" in {result["reason"] for result in kg.results()}
    configure(kg, "aten.upsample_bilinear2d", FUNCTION.replace("ALIGN", "False"), f"k.py:{name}")
    kg("run", "--budget=80", NO_SHRINK, status=1)
    assert "half_pixel coordinates where the case asks for align_corners" in causes(kg)
    assert all("resize_backward" in r["case"] for r in kg.results() if r["verdict"] == "new")


def test_a_supports_narrows_a_signature_and_leaves_its_conventions(kg):
    source = "def kernel(x, size, align_corners): return aten.upsample_bilinear2d(x, size, False)"
    configure(
        kg, "torch.ops.aten.upsample_bilinear2d.default", source, supports={"dtype": "float32"}
    )
    kg("run", "--budget=100", NO_SHRINK, status=1)
    assert "align_corners" in causes(kg)
    assert {case["dtype"] for case in kg.saved()["cases"].values()} == {"float32"}


def test_an_installed_function_is_named_by_its_module(kg):
    configure(kg, "F.grid_sample", "", use="torch.nn.functional", supports={"dtype": "float32"})
    kg("run", "--budget=50")


def test_a_function_like_cv2_s_needs_only_its_first_arguments(kg):
    source = "def kernel(image, size): return cv2.resize(image, size[::-1])"
    configure(kg, "cv2.resize", source)
    kg("run", "--budget=100", NO_SHRINK, status=1)
    reasons = " ".join(result["reason"] or "" for result in kg.results())
    assert "it takes no interpolation" in reasons
    assert "where cv2.resize returns" in reasons


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"like": "aten.upsample_bilinear"}, "did you mean 'aten.upsample_bilinear2d'"),
        ({"use": "k.py:other"}, "it defines no function other"),
        ({"use": "kernel.c"}, "needs `use: FILE.py:FUNCTION`"),
        (
            {"supports": {"mode": "cubic"}},
            "leaves nothing that aten.upsample_nearest2d can express",
        ),
    ],
)
def test_a_mistaken_entry_is_refused_with_the_cause(kg, entry, words):
    kg.c_kernel()
    configure(kg, **{"like": "aten.upsample_nearest2d", "source": "kernel = print"} | entry)
    assert words in kg("run", status=2)


def test_an_error_names_the_kernel_s_own_line(kg):
    configure(kg, "aten.upsample_nearest2d", "def kernel(x, size):\n    return x.nothing")
    assert "(k.py:5)" in kg("run", "--budget=20", NO_SHRINK, status=1)


def test_assert_conforms_takes_a_triton_function(kg, monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    shutil.copy(ROOT / "examples/triton/upsample.py", kg.path)
    script = """
        import kernelgate, upsample
        kernelgate.assert_conforms(upsample.upsample, like="aten.upsample_bilinear2d", budget=20)
    """
    subprocess.run([sys.executable, kg.write("check.py", script)], cwd=kg.path, check=True)


def test_assert_conforms_takes_like():
    def upsample(x, size, scales_h=None, scales_w=None):
        return torch.ops.aten.upsample_nearest2d(x, size, scales_h, scales_w)

    kernelgate.assert_conforms(upsample, like="aten.upsample_nearest2d", budget=60)
    with pytest.raises(AssertionError, match="asymmetric"):
        kernelgate.assert_conforms(upsample, like="aten._upsample_nearest_exact2d", budget=60)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("", "", "lines (100%)"),
        ("* down, mask)", "* down)", "past the end of the output"),
        ("triton.cdiv(result.numel(), BLOCK)", "result.numel() // BLOCK", "never written"),
        ("tl.minimum(first + 1, length - 1)", "first + 1", "past the end of the input"),
    ],
)
def test_the_triton_example_passes_and_its_faults_meet_the_guards(kg, old, new, words):
    pytest.importorskip("triton")
    shutil.copytree(ROOT / "examples/triton", kg.path, dirs_exist_ok=True)
    kg.write("upsample.py", kg.read("upsample.py").replace(old, new))
    kg.write("x.yaml", "cases: [{input: {shape: 1x2x5x7}, size: [20, 30]}]")
    said = kg("run", "x.yaml" if old else "--budget=80", NO_SHRINK, status=int(bool(old)))
    assert words in said
