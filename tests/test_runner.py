"""Kernels behind a runner: other processors under QEMU, and another machine's shell."""

import json
import shutil
import subprocess

import pytest

from support import NO_SHRINK, ROOT

TARGETS = {
    "aarch64": ("aarch64-linux-gnu", "qemu-aarch64", []),
    "arm": ("arm-linux-gnueabihf", "qemu-arm", ["-mfpu=neon"]),
    "riscv64": ("riscv64-linux-gnu", "qemu-riscv64", []),
}
# The number of threads chooses the fault. With 1 there is none.
FAULTS = """
  float *out = dst->data;
  const float *in = src->data;
  printf("a kernel may print\\n");
  switch (params->threads) {
    case 2: out[0] = in[src->shape[2] * src->shape[3]]; return KG_OK;
    case 3: ((float *)in)[1] = 7; break;
    case 4: for (;;) {}
    case 5: abort();
    case 6: exit(3);
    case 7: fesetround(FE_UPWARD); break;
    case 8: out[-1] = 0; break;
    case 9: strcpy(params->message, "not today"); return KG_UNSUPPORTED;
    case 10: return KG_OK;
    case 11: { volatile float *heap = malloc(4096); float junk = heap[99]; free((void *)heap);
               for (int i = 0; i < 6; i++) out[i] = in[i] + junk; return KG_OK; }
  }
"""
OUTCOMES = {
    1: None,
    2: "SIGSEGV: the kernel accessed memory just past the end of the input",
    3: "the kernel changed its input",
    4: "the kernel did not return within 2 s",
    5: "SIGABRT: Aborted",
    6: "the process exited with status 3",
    7: "the kernel left the rounding mode changed",
    8: "the kernel wrote 4 bytes before the start of the output",
    9: "not today",
    10: "6 of 6 output elements were never written, the first at [0, 0, 0, 0]",
    11: "the output depends on heap or stack memory that was never set",
    12: None,
}
MICROKERNEL = """
#include <stddef.h>
void my_f32_ibilinear(size_t pixels, size_t bytes, const float **input, size_t offset,
                      const float *weights, float *output, size_t increment) {
  for (; pixels; pixels--, input += 4, weights += 2) {
    for (size_t c = 0; c < bytes / 4; c++) {
      float tap[4];
      for (int i = 0; i < 4; i++) tap[i] = ((const float *)((size_t)input[i] + offset))[c];
      float top = tap[0] + (tap[1] - tap[0]) * weights[0], low = tap[2] + (tap[3] - tap[2]) * weights[0];
      *output++ = top + (low - top) * weights[1];
    }
    output = (float *)((char *)output + increment);
  }
}
"""


@pytest.fixture
def on(kg, needs):
    """Writes a config with one backend for a target."""

    def configure(target, **entry):
        triple, qemu, cflags = TARGETS[target]
        needs(f"{triple}-gcc"), needs(qemu)
        tools = {"cc": f"{triple}-gcc", "runner": [qemu, "-L", f"/usr/{triple}"], "cflags": cflags}
        kg.write("kernelgate.yaml", json.dumps({"backends": {"far": tools | entry}}))

    return configure


def neon_example(kg, old="", new=""):
    shutil.copytree(ROOT / "examples/neon", kg.path, dirs_exist_ok=True)
    kg.write("halve.c", kg.read("halve.c").replace(old, new))


@pytest.mark.parametrize("target", TARGETS)
def test_each_fault_is_one_result_with_its_cause(kg, on, target):
    kernel = kg.c_kernel_that_first(FAULTS)
    kg.write(kernel, "#include <fenv.h>\n#include <string.h>\n" + kg.read(kernel))
    on(target, sources=kernel)
    fields = f"input: {{shape: 1x1x2x3}}, size: [2, 3], dirty: true, threads: {[*OUTCOMES]}"
    kg("run", kg.write("x.yaml", f"cases: [{{{fields}}}]"), "--timeout=2", NO_SHRINK, status=1)
    assert (
        dict(zip(OUTCOMES, (result["reason"] for result in kg.results()), strict=True)) == OUTCOMES
    )
    assert kg.results()[0]["guarded"]
    assert "a kernel may print" in kg.results()[1]["log"]


def test_the_neon_example_passes_with_every_line_reached(kg, on):
    on("aarch64")
    neon_example(kg)
    assert "lines (100%)" in kg("run", "builtin:explore", "--budget=300")


def test_a_neon_overread_is_found_shrunk_and_placed(kg, on):
    on("aarch64")
    neon_example(kg, "x + LANES <= width", "x + LANES <= width + 1")
    said = kg("run", "builtin:explore", "--budget=300", "--shrink-seconds=5", status=1)
    assert "past the end of the" in said
    assert "to 1x1x1x7" in said


@pytest.mark.parametrize(
    ("target", "ldflags"), [("arm", []), ("riscv64", []), ("aarch64", ["-static"])]
)
def test_feedback_comes_from_any_target(kg, on, target, ldflags):
    fault = "if (dst->shape[3] == 1237)\n return 5;"
    supports = {"op": "resize", "mode": "nearest", "dtype": "uint8", "layout": "NCHW"}
    on(target, sources=kg.c_kernel_that_first(fault), ldflags=ldflags, supports=supports)
    kg("run", "builtin:explore", "--budget=700", NO_SHRINK, status=1)
    [line] = {line for r in kg.results() if r["diagnosis"] for line in r["diagnosis"]["lines"]}
    assert kg.read("kernel.c").splitlines()[int(line.partition(":")[2]) - 1] == " return 5;"


@pytest.mark.parametrize("target", ["aarch64", "arm"])
def test_a_microkernel_gets_pointers_that_hold_over_there(kg, on, target):
    on(target, use=kg.write("micro.c", MICROKERNEL) + ":my_*")
    kg("run", "builtin:core", "-k", "ibilinear-linear-float32-HWC")
    assert sum(result["status"] == "pass" for result in kg.results()) > 20
    kg.write("micro.c", MICROKERNEL.replace("c < bytes / 4", "c <= bytes / 4"))
    kg("run", "builtin:core", "-k", "ibilinear-linear-float32-HWC", "-x", NO_SHRINK, status=1)


@pytest.mark.parametrize("target", ["arm", "riscv64"])
def test_native_gets_every_operand_and_setting(kg, on, target):
    on(target, use="native")
    kg("run", "builtin:core", "--shard=1/60")
    assert {result["status"] for result in kg.results()} == {"pass"}


def test_a_library_that_is_built_already_runs_too(kg, on):
    on("aarch64", use="libk.so")
    include = f"-I{ROOT}/harness/include"
    command = [
        "aarch64-linux-gnu-gcc",
        "-shared",
        "-fPIC",
        include,
        kg.c_kernel(),
        "-olibk.so",
        "-lm",
    ]
    subprocess.run(command, cwd=kg.path, check=True)
    kg("run", "small.yaml")
    assert "give it a `runner`" in kg("run", "small.yaml", "-b", "libk.so", status=2)


def test_a_far_shell_gets_the_program_once_and_times_it_itself(kg):
    """Like ssh, this runner hands one line to a shell."""
    kg.write("far/.keep", "")
    login = 'echo Welcome; echo "$1" >>lines; exec sh -c "$1"'
    entry = {"sources": kg.c_kernel(), "runner": ["sh", "-c", login, "sh"], "remote_dir": "./far"}
    kg.write("kernelgate.yaml", json.dumps({"backends": {"far": entry}}))
    kg("run", "small.yaml")
    [copy] = (kg.path / "far").glob("kernelgate-*")
    first = copy.stat()
    kg("bench", "small.yaml", "-k", "a/")
    assert kg.results()[0]["timing"]["clock"] == "kernel"
    assert copy.stat().st_ino == first.st_ino
    assert ".cache" not in kg.read("lines")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"cc": "mips64-linux-gnuabi64-gcc"}, "install gcc-mips64-linux-gnuabi64"),
        (
            {"runner": "qemu-none -L /"},
            "its runner qemu-none was not found; on Debian or Ubuntu, install qemu-user",
        ),
        ({"runner": "qemu-aarch64"}, "ld-linux-aarch64.so"),
        ({"runner": []}, "give it a `runner`"),
        ({"sources": "k.py"}, "is Python, so it cannot have `cc`"),
    ],
)
def test_what_is_missing_is_named(kg, on, entry, words):
    kg.python_kernel(name="k.py")
    on("aarch64", **{"sources": kg.c_kernel()} | entry)
    assert words in kg("run", "small.yaml", status=2)
