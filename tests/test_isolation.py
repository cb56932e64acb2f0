"""Memory faults, crashes, hangs and interruptions, on real processes."""

import os
import pty
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support import BASE, NO_SHRINK, planted

STRIDED = """
cases:
  - name: x
    input: {shape: [1, 1, 4, 5], strides: padded_rows}
    output: {shape: [1, 1, 3, 6], strides: padded_rows}
"""
SRC, DST = "((volatile float *)src->data)", "((volatile float *)dst->data)"


@pytest.mark.parametrize(
    ("statement", "kind", "words"),
    [
        (f"(void){SRC}[29];", "crash", "read just past the end of the input"),
        (f"(void){SRC}[-1];", "crash", "read 4 bytes before the start of the input"),
        (f"{DST}[24] = 0;", "crash", "wrote just past the end of the output"),
        (f"{DST}[-1] = 0;", "stray_write", "4 bytes before the start of the output"),
        (f"{DST}[6] = 0;", "stray_write", "in a gap between its elements"),
        (f"{SRC}[0] = 7;", "input_modified", "changed its input"),
        (f"{SRC}[0] = -{SRC}[0]; {SRC}[0] = -{SRC}[0];", "crash", "which it must not change"),
        ("return KG_OK;", "unwritten", "18 of 18 output elements"),
        ('puts("last words"); abort();', "crash", "SIGABRT"),
        ("exit(0);", "crash", "exited with status 0"),
        (
            'snprintf(params->message, KG_MESSAGE_SIZE, "no room"); return 3;',
            "error",
            "returned 3: no room",
        ),
        ("for (;;) pause();", "timeout", "within 1 s"),
    ],
)
def test_each_fault_of_a_c_kernel_is_told_apart(kg, statement, kind, words):
    kernel = kg.c_kernel_that_first(statement)
    kg("run", kg.write("x.yaml", STRIDED), "-b", kernel, "--timeout=1", NO_SHRINK, status=1)
    [result] = kg.results()
    assert (result["failure"] or result["status"]) == kind
    assert words in result["reason"]
    assert result.get("log") == ("last words" if "puts" in statement else None)


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("dst[0, 0, 0, 0] += next(CALLS) % 3 * 2e-7", "nondeterministic", "identical calls"),
        (
            "dst += 0 * np.lib.stride_tricks.as_strided(src, [6], [4])[5]",
            "values",
            "outside the input",
        ),
        ("return dst[:, :, 1:]", "shape", "[1, 1, 2, 6] instead of [1, 1, 3, 6]"),
        ("return dst.astype(float)", "shape", "float64 instead of float32"),
        ("1 / 0", "error", "ZeroDivisionError: division by zero (kernel.py:8)"),
        ("raise SystemExit", "error", "SystemExit"),
    ],
)
def test_each_fault_of_a_python_kernel_is_told_apart(kg, fault, kind, words):
    kg("run", kg.write("x.yaml", STRIDED), "-b", kg.python_kernel(fault), NO_SHRINK, status=1)
    [result] = kg.results()
    assert (result["failure"] or result["status"]) == kind
    assert words in result["reason"]


def test_adding_to_an_uncleared_output_is_named(kg):
    cases = kg.write("x.yaml", "cases: [{op: resize_backward, input: {shape: 1x1x4x4}, size: 3x3}]")
    kg("run", cases, "-b", kg.c_kernel([("  clear(&pl.in);\n", "")]), NO_SHRINK, status=1)
    assert "what its buffer held before" in kg.results()[0]["reason"]


def test_declarations_allow_overreads_alignment_and_noise(kg):
    kg.c_kernel_that_first(
        f"if ((size_t)src->data % 64 || (size_t)dst->data % 64) abort(); (void){SRC}[32];"
    )
    kg.python_kernel("dst[0, 0, 0, 0] += next(CALLS) % 3 * 2e-7")
    kg.python_kernel(
        """
        dst[0, 0, 0, 0] += next(CALLS) % 3 * 2e-7
        return kernelgate.Prepared(lambda: None, deterministic=False)
    """,
        name="atomic.py",
    )
    kg.write(
        "kernelgate.yaml",
        """
        backends:
          atomic: atomic.py
          wide: {sources: kernel.c, overread: 16, alignment: 64}
          noisy: {use: kernel.py, deterministic: false}
    """,
    )
    kg("run", kg.write("x.yaml", STRIDED))
    assert [result["status"] for result in kg.results()] == ["pass"] * 3


def test_a_crash_or_a_hang_is_one_result_and_spares_other_backends(kg):
    kernel = kg.c_kernel_that_first(
        "if (src->dtype) raise(SIGSEGV); while (!params->mode) pause();"
    )
    kg("run", "small.yaml", "-b", kernel, "-b", BASE, "--timeout=1", NO_SHRINK, status=1)
    assert [result["status"] for result in kg.results()] == [
        "pass",
        "crash",
        "timeout",
        *["pass"] * 3,
    ]


def test_the_magnitude_of_a_negative_stride_is_reported(kg):
    cases = kg.write(
        "x.yaml", "cases: [{input: {shape: 1x1x4x4, strides: flipped_rows}, size: 3x3}]"
    )
    text = kg("run", cases, "-b", kg.c_kernel(planted("absolute_row_stride")["edits"]), status=1)
    assert "past the end of the input" in text
    assert "passes with dense input strides" in text


def test_a_stale_cache_is_order_dependent_whatever_the_worker_count(kg):
    fault = (
        "resize.first = getattr(resize, 'first', params.seed)\ndst += params.seed != resize.first"
    )
    cases = kg.write(
        "x.yaml", "cases: [{input: {shape: 1x1x2x2}, scale: 2, seed: {from: 0, to: 59}}]"
    )
    outcomes = []
    for jobs in (1, 3):
        kg("run", cases, "-b", kg.python_kernel(fault), "-j", jobs, NO_SHRINK, status=1)
        outcomes.append([(result["case"], result["failure"]) for result in kg.results()])
    assert outcomes[0] == outcomes[1]
    assert {failure for _, failure in outcomes[0]} == {None, "order_dependent"}


def test_a_cache_keyed_on_the_address_fails_on_refilled_buffers(kg):
    kernel = kg.python_kernel("""
        if getattr(resize, "address", None) != src.ctypes.data:
            resize.address, resize.output = src.ctypes.data, dst.copy()
        dst[...] = resize.output
    """)
    kg.write("x.yaml", "cases: [{input: {shape: 1x1x2x2}, scale: 2, refilled: [false, true]}]")
    text = kg("run", "x.yaml", "-b", kernel, NO_SHRINK, status=1)
    assert [result["status"] for result in kg.results()] == ["pass", "fail"]
    assert "unless the same buffers held other data" in text


def test_x_stops_at_the_first_failure(kg):
    kg(
        "run",
        "small.yaml",
        "-b",
        kg.python_kernel("dst += params.name == 'b'"),
        "-x",
        NO_SHRINK,
        status=1,
    )
    assert kg.by_name("status") == {"a": "pass", "b": "fail"}
    assert kg.saved()["complete"] is False


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    return True


HANGS_WITH_A_CHILD = """
if params.name == "c":
    import subprocess
    child = subprocess.Popen(["sleep", "600"])
    time.sleep(0.5)
    with open("pids.tmp", "w") as file:
        print(os.getppid(), os.getpid(), child.pid, file=file)
    os.rename("pids.tmp", "pids")
    time.sleep(600)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_leaves_no_worker_and_saves_what_finished(kg, ending):
    command = kg.command("run", "small.yaml", "-b", kg.python_kernel(HANGS_WITH_A_CHILD))
    with subprocess.Popen(
        command, cwd=kg.path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_for((kg.path / "pids").exists)
        process.send_signal(ending)
    wait_for(lambda: all(map(is_gone, kg.read("pids").split())))
    if ending != signal.SIGKILL:
        assert process.returncode == 2
        assert kg.saved()["complete"] is False
        assert kg.by_name("status") == {"a": "pass", "b": "pass"}


def test_a_timeout_ends_the_whole_process_group(kg):
    kernel = kg.python_kernel(HANGS_WITH_A_CHILD)
    kg("run", "small.yaml", "-k", "c/", "-b", kernel, "--timeout=2", NO_SHRINK, status=1)
    assert kg.by_name("status") == {"c": "timeout"}
    wait_for(lambda: all(map(is_gone, kg.read("pids").split())))


def test_progress_is_a_bar_on_a_terminal_and_lines_elsewhere(kg):
    command = kg.command("run", "small.yaml", "-b", BASE)
    plain = subprocess.run(command, cwd=kg.path, capture_output=True, text=True, check=True)
    assert "base: 3 of 3" in plain.stderr
    assert "\x1b" not in plain.stdout + plain.stderr
    near, far = pty.openpty()
    subprocess.run(command, cwd=kg.path, stderr=far, env=os.environ | {"TERM": "xterm"}, check=True)
    assert "3/3" in os.read(near, 1 << 16).decode()


def test_a_forked_host_is_like_a_new_interpreter(kg):
    kg.python_kernel("""
        import gc, json, signal, sys
        handlers = [str(signal.getsignal(each)) for each in (signal.SIGTERM, signal.SIGINT)]
        streams = [(each.encoding, each.write_through) for each in (sys.stdout, sys.stderr)]
        state = [sys.path, handlers, streams, gc.get_threshold(), sys.stdin.read()]
        at_start = open("/proc/self/environ").read().split("\\0")
        state.append(sorted(set(at_start) - {"OWN=new"}))
        with open(os.environ.get("OWN", "forked"), "w") as file:
            json.dump(state, file, sort_keys=True)
    """)
    kg.write(
        "kernelgate.yaml", "backends: {a: {use: kernel.py}, b: {use: kernel.py, env: {OWN: new}}}"
    )
    kg("run", "small.yaml", "-k", "a/", "-j", 1, input="for the command alone")
    assert kg.read("forked") == kg.read("new")


def test_an_error_on_several_threads_does_not_spill_into_the_next_case(kg):
    kg.python_kernel("""
        if os.environ.get("SPOILT"):
            os.abort()
        if params.threads > 1:
            os.environ["SPOILT"] = "yes"
            raise RuntimeError("a thread failed")
    """)
    kg.write("x.yaml", "cases: [{input: {shape: 1x1x4x4}, size: 5x5, threads: [2, 1]}]")
    kg("run", "x.yaml", "-b", "kernel.py", NO_SHRINK, status=1)
    assert [result["status"] for result in kg.results()] == ["error", "pass"]


def test_a_library_that_a_kernel_imports_late_is_not_imported_for_every_batch(kg):
    kg.write(
        "late.py",
        """
        import sys
        with open("loads.txt", "a") as file:
            print("scipy" in sys.modules, file=file)
        def resize(src, dst, params):
            import scipy
            return src
        """,
    )
    kg.write("x.yaml", "cases: [{input: {shape: 1x1x4x4}, scale: 1, seed: {from: 1, to: 72}}]")
    kg("run", "x.yaml", "-b", "late.py", "-j", 1)
    describing, first, *later = kg.read("loads.txt").split()
    assert (describing, first, set(later)) == ("False", "False", {"True"})


@pytest.mark.parametrize("place", ["at the top", "in the call"])
def test_a_library_always_meets_the_variables_that_the_kernel_set_for_it(kg, place):
    importing = "os.environ['OPENCV_IO_MAX_IMAGE_PIXELS'] = '1'; import cv2"
    kg.write(
        "k.py",
        f"""
        import os, numpy
        assert "OPENCV_IO_MAX_IMAGE_PIXELS" not in os.environ
        {importing if place == "at the top" else ""}
        def resize(src, dst, params):
            {importing}
            try:
                cv2.imdecode(numpy.frombuffer(b"P5 2 2 255 abcd", "u1"), 0)
            except cv2.error:
                return src
            raise RuntimeError("the limit was lost")
        """,
    )
    kg.write("x.yaml", "cases: [{input: {shape: 1x1x4x4}, scale: 1, seed: {from: 1, to: 72}}]")
    kg("run", "x.yaml", "-b", "k.py")


def test_a_kernel_s_own_build_of_a_library_is_not_replaced_by_the_installed_one(kg):
    kg.write("build/cv2.py", "IS_OWN = True")
    kg.write(
        "k.py",
        """
        import sys
        sys.path.insert(0, "build")
        from cv2 import IS_OWN
        def resize(src, dst, params):
            return src
        """,
    )
    kg.write("x.yaml", "cases: [{input: {shape: 1x1x4x4}, scale: 1}]")
    kg("run", "x.yaml", "-b", "k.py")
