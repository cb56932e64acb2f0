"""What only a GPU can show. `make gpu-test` runs these."""

import pytest

from support import HAS_GPU, KERNELS, NO_SHRINK

pytestmark = pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")

CONFIG = """
backends:
  mine:
    sources: bilinear.cu
    supports: {op: resize, mode: linear, dtype: uint8, layout: NCHW, strides: dense}
"""
CASES = """
defaults: {dtype: uint8}
cases: [{input: {shape: 1x3x37x41}, size: [[70, 90], [74, 83]]}]
"""
FAULTS = {
    "it reads past the end of the input": ("min(first + 1, from - 1)", "first + 1"),
    "it reads before the start of the input": (
        "row[tap.first] * (1",
        "(row[tap.first] + row[tap.first - 1] / 1e9f) * (1",
    ),
    "it writes just past the end of the output": ("x >= to.x", "x > to.x"),
    "it has a misaligned access on the device": (
        "row[tap.first] * (1",
        "(*(const volatile uint32_t *)(row + tap.first) & 255) * (1",
    ),
    "it changes its input": (
        "  if (x >= to.x) return;",
        "  if (x >= to.x) return; *(uint8_t *)src = 7;",
    ),
    "it accesses device memory far outside": ("src + plane *", "src + (plane << 40) *"),
}


def write_kernel(kg, old="", new=""):
    source = (KERNELS / "bilinear.cu").read_text()
    assert old in source
    kg.write("bilinear.cu", source.replace(old, new))
    kg.write("kernelgate.yaml", CONFIG)
    return kg.write("x.yaml", CASES)


def test_a_correct_kernel_passes_core_and_explore_between_guard_pages(kg):
    write_kernel(kg)
    kg("run", "--budget", 500)
    passed = [result for result in kg.results() if result["status"] == "pass"]
    assert len(passed) > 500
    assert all(result["guarded"] for result in passed)


@pytest.mark.parametrize("symptom", FAULTS)
def test_a_fault_in_the_use_of_memory_is_named(kg, symptom):
    assert symptom in kg("run", write_kernel(kg, *FAULTS[symptom]), NO_SHRINK, status=1)


def test_a_declared_overread_is_allowed(kg):
    cases = write_kernel(kg, *FAULTS["it reads past the end of the input"])
    kg.write("kernelgate.yaml", f"{CONFIG}    overread: 42")
    kg("run", cases)
    assert {result["status"] for result in kg.results()} == {"pass"}


def test_a_cache_keyed_on_a_device_address_shows(kg):
    cached = """
      static const void *seen; static uint8_t *copy;
      size_t bytes = size_t(planes) * from.x * from.y;
      if (!copy) cudaMalloc(&copy, 1 << 20);
      if (seen != src->data) cudaMemcpy(copy, seen = src->data, bytes, cudaMemcpyDeviceToDevice);
      dim3 grid("""
    write_kernel(kg, "  dim3 grid(", cached)
    kg.write("bilinear.cu", kg.read("bilinear.cu").replace("(const uint8_t *)src->data", "copy"))
    kg.write(
        "x.yaml", "cases: [{dtype: uint8, input: {shape: 1x1x8x8}, size: 9x9, refilled: true}]"
    )
    kg("run", "x.yaml", NO_SHRINK, status=1)
    assert [result["status"] for result in kg.results()] == ["fail"]


def test_the_case_after_a_device_fault_gets_a_fresh_process(kg):
    write_kernel(kg, "src + plane *", "src + (plane << 40) *")
    kg.write(
        "x.yaml",
        """
        defaults: {dtype: uint8, size: 5x5}
        cases: [{input: {shape: [[1, 1, 4, 4], [1, 2, 4, 4], [1, 1, 3, 3]]}}]
        """,
    )
    kg("run", "x.yaml", "-j", 1, NO_SHRINK, status=1)
    assert [result["status"] for result in kg.results()] == ["pass", "crash", "pass"]


def test_bench_times_a_kernel_by_the_devices_clock(kg):
    kg("bench", write_kernel(kg))
    for result in kg.results():
        assert 0 < result["timing"]["median_us"] < result["timing"]["wall_us"]
