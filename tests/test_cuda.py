import shutil

import pytest
import yaml

from support import HAS_GPU, KERNELS, ROOT


def is_promised(case):
    return (
        case["op"] not in ("ibilinear", "grid_sample_backward")
        and ("D" not in case["layout"][:3] or case["op"] == "grid_sample")
        and not {"roi", "border_values"} & case.keys()
        and case.get("pooling") != "max_of_samples"
        and case["mode"] in ("nearest", "linear", "cubic")
        and case["dtype"] not in ("float64", "bfloat16")
        and not case.get("antialias")
        and not case.get("exclude_outside")
        and case.get("edge", "replicate") == "replicate"
        and case.get("rounding", "nearest") == "nearest"
        and not any("dtype" in case.get(name, {}) for name in ("matrix", "map", "grid", "rois"))
    )


def test_both_builds_of_the_cuda_kernels_are_given_the_same_cases():
    on_gpu, on_cpu = (
        yaml.safe_load((ROOT / "adapters" / f"{name}.yaml").read_text())
        for name in ("cuda", "cuda-on-cpu")
    )
    assert on_gpu["supports"] == on_cpu["supports"]


def test_the_per_pixel_code_passes_the_core_suite_on_the_cpu(kg):
    kg("run", "-b", "cuda-on-cpu")
    cases = kg.saved()["cases"]
    passed = {result["case"] for result in kg.results() if result["status"] == "pass"}
    assert not passed ^ {case_id for case_id, case in cases.items() if is_promised(case)}


@pytest.mark.skipif(HAS_GPU, reason="there is a GPU")
@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("{use: torch, device: cuda}", "CUDA is not available"),
        ("{use: onnxruntime, device: cuda}", "CUDAExecutionProvider"),
        ("{use: opencv, device: cuda}", "does not run on cuda"),
        ("{use: cuda}", "no GPU is usable" if shutil.which("nvcc") else "no CUDA compiler"),
        (
            "{sources: bilinear.cu}",
            "no GPU is usable" if shutil.which("nvcc") else "no CUDA compiler",
        ),
    ],
)
def test_asking_for_a_missing_gpu_gives_the_reason(kg, entry, reason):
    """Where nvcc exists, this compiles the kernels too."""
    kg.write("bilinear.cu", (KERNELS / "bilinear.cu").read_text())
    kg.write("kernelgate.yaml", f"backends: {{gpu: {entry}}}")
    assert reason in kg("run", "small.yaml", status=2)


def test_tvm_asks_nothing_of_cuda_before_its_host_forks(kg):
    """torch.cuda.is_available starts the driver, which a forked process can then not use."""
    kg.write(
        "site/sitecustomize.py",
        """
        import os, sys

        def watch(frame, event, argument):
            if frame.f_code.co_name in ("is_available", "device_count", "_lazy_init"):
                if frame.f_globals["__name__"] == "torch.cuda":
                    open("asked", "a").write(frame.f_back.f_code.co_filename)

        def before_fork():
            sys.settrace(None)
            open("imported", "a").write(f"{'tvm' in sys.modules and 'torch' in sys.modules}")

        sys.settrace(watch)
        os.register_at_fork(before=before_fork)
        """,
    )
    kg.write("asked", "")
    kg.write("kernelgate.yaml", "backends: {tvm: {jobs: 1, env: {PYTHONPATH: site}}}")
    kg("run", "small.yaml", "-k", "a/")
    assert kg.read("imported").startswith("True")
    assert kg.read("asked") == ""
