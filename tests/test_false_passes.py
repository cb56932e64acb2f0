"""Ways in which a wrong kernel, or a run that checked nothing, might come out green."""

import re
import subprocess
import time

import pytest
from junitparser import JUnitXml

from support import BASE, NO_SHRINK

ONE = "cases: [{input: {shape: 1x1x4x5}, size: 3x6}]"
HEADERS = "#include <fenv.h>\n#include <sys/mman.h>\n#include <xmmintrin.h>\n"
SRC, DST = "((float *)src->data)", "((float *)dst->data)"


def run_c(kg, statements, *, cases=ONE, status=1):
    kg.write("kernel.c", HEADERS + kg.read(kg.c_kernel_that_first(statements)))
    return kg("run", kg.write("x.yaml", cases), "-b", "kernel.c", NO_SHRINK, status=status)


@pytest.mark.parametrize(
    ("statements", "failure", "words"),
    [
        ("static int n; return n++ ? KG_UNSUPPORTED : KG_OK;", "nondeterministic", "then declined"),
        ("static int n; if (n++) return KG_UNSUPPORTED;", "nondeterministic", "then declined"),
        (f"{SRC}[0] = 7; return KG_UNSUPPORTED;", "input_modified", "and then declined"),
        (f"{DST}[-1] = 7; return KG_UNSUPPORTED;", "stray_write", "and then declined"),
        ("fesetround(FE_UPWARD);", "float_state", "rounding mode set to upward"),
        ("fesetround(FE_DOWNWARD);", "float_state", "rounding mode set to downward"),
        ("_MM_SET_ROUNDING_MODE(_MM_ROUND_TOWARD_ZERO);", "float_state", "toward zero"),
        ("_mm_setcsr(_mm_getcsr() | 0x8000);", "float_state", "left flush-to-zero on"),
        ("_mm_setcsr(_mm_getcsr() | 0x40); return KG_UNSUPPORTED;", "float_state", "denormals-are"),
    ],
)
def test_what_a_call_leaves_behind_fails_it(kg, statements, failure, words):
    run_c(kg, statements)
    [result] = kg.results()
    assert result["failure"] == failure
    assert words in result["reason"]


def test_a_changed_float_state_does_not_spread_to_later_cases(kg):
    cases = "cases: [{input: {shape: 1x1x4x5}, size: 3x6, threads: [2, 1, 3]}]"
    run_c(kg, "if (params->threads == 2) fesetround(FE_UPWARD);", cases=cases)
    assert [result["status"] for result in kg.results()] == ["fail", "pass", "pass"]


@pytest.mark.parametrize(
    ("statements", "leaks"),
    [
        ("void *volatile lost = malloc(5 << 20); (void)lost;", True),
        ("void *volatile lost = malloc(9000); (void)lost;", True),
        ("mmap(0, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);", True),
        (
            "static void *volatile kept[2]; static int n; if (n < 2) kept[n++] = malloc(5 << 20);",
            False,
        ),
        ("void *volatile scratch = malloc(5 << 20); free(scratch);", False),
    ],
)
def test_memory_that_grows_with_every_call_is_a_warning(kg, statements, leaks):
    assert ("grows with every call" in run_c(kg, statements, status=0)) == leaks


def test_a_python_leak_and_a_failed_teardown_are_warnings(kg):
    kernel = kg.python_kernel("KEPT.append(np.ones(600_000))")
    kg.write(kernel, kg.read(kernel) + "\nKEPT = []\ndef teardown(): raise OSError('stuck')")
    text = kg("run", "small.yaml", "-b", kernel)
    assert "grows with every call, by 4,80" in text
    assert "failed after its last case: OSError: stuck" in text


def test_what_ubsan_finds_fails_though_it_could_go_on(kg):
    kg.c_kernel_that_first("volatile int big = 1 << 30; big = big * 4;")
    kg.write("kernelgate.yaml", "backends: {k: {sources: kernel.c, cflags: -fsanitize=undefined}}")
    assert "signed integer overflow" in kg("run", kg.write("x.yaml", ONE), NO_SHRINK, status=1)


ZEROS = "def resize_backward(grad_dst, grad_src, params): grad_src[...] = 0"


@pytest.mark.parametrize(
    ("fault", "case"),
    [
        (ZEROS, "op: resize_backward, input: {shape: 1x1x2048x2048}, size: 2x2"),
        ("dst += 1000", "input: {shape: 1x1x3x3}, scale: 2, tolerance: {epsilon: 2}"),
        ("dst += 99", "dtype: uint8, input: {shape: 1x1x3x3}, scale: 2, tolerance: {atol: 255}"),
        ("dst += 1000", "input: {shape: 1x1x3x3}, scale: 2, tolerance: {max_avg_error: 2}"),
    ],
)
def test_a_result_that_cannot_fail_is_no_pass(kg, fault, case):
    kernel = kg.write("kernel.py", fault) if fault is ZEROS else kg.python_kernel(fault)
    kg.write("x.yaml", f"cases: [{{{case}}}]")
    assert "nothing was judged on kernel" in kg("run", "x.yaml", "-b", kernel, status=2)
    assert kg.results()[0]["status"] == "unjudged"


def test_zeros_for_a_backward_at_a_ratio_of_512_fail(kg):
    kg.write("x.yaml", "cases: [{op: resize_backward, input: {shape: 1x1x1024x1024}, size: 2x2}]")
    kg("run", "x.yaml", "-b", kg.write("kernel.py", ZEROS), NO_SHRINK, status=1)


def test_an_unjudged_result_is_counted_apart_and_cannot_replace_a_recorded_pass(kg):
    gated = ("run", "small.yaml", "x.yaml", "-b", BASE, "--baseline", "b.txt")
    kg.write("x.yaml", ONE)
    kg(*gated, "--update-baseline")
    kg.write("x.yaml", ONE.replace("size", "tolerance: {epsilon: 2}, size"))
    assert "1 lost result" in kg(*gated, status=1)
    text = kg(*gated[:-2])
    assert "3 results passed; see the 1 warning" in text
    assert "| 3 | 0 | 0 | 0 | 1 | 0 |" in kg.read("reports/latest/summary.md")


@pytest.mark.parametrize("more", ["input: {fill: constant}", "tolerance: {epsilon: 0.01}"])
def test_a_large_backward_ratio_is_judged_where_it_can_be(kg, more):
    kg.write(
        "x.yaml",
        f"""
        defaults: {{op: resize_backward, input: {{shape: 1x1x256x256}}, size: 2x2}}
        cases: [{{{more}}}]
    """,
    )
    kg("run", "x.yaml", "-b", "native")
    kg("run", "x.yaml", "-b", kg.write("zeros.py", ZEROS), NO_SHRINK, status=1)


def test_a_stated_rule_against_a_backend_forgives_no_tie(kg):
    case = "mode: nearest, dtype: uint8, input: {values: [[0, 0, 9, 200, 0, 0]]}, size: 1x2"
    kg.write("derived.yaml", f"cases: [{{{case}}}]")
    kg.write("exact.yaml", f"cases: [{{{case}, tolerance: {{epsilon: 0}}}}]")
    for name, pixel in (("low.py", 2), ("high.py", 3)):
        kg.write(name, f"def resize(src, dst, params): return src[..., [0, {pixel}]]")
    kg("run", "derived.yaml", "-b", "low.py", "--against", "high.py")
    kg("run", "exact.yaml", "-b", "low.py", "--against", "high.py", NO_SHRINK, status=1)
    assert kg.results()[0]["max_error"] == 191


def test_an_adapters_known_deviation_does_not_excuse_a_stated_disagreement(kg):
    kg.write(
        "x.yaml",
        "cases: [{dtype: u8, input: {values: [[0, 1]]}, size: 1x4, tolerance: {epsilon: 0}}]",
    )
    kg("run", "x.yaml", "-b", "onnxruntime")
    kg("run", "x.yaml", "-b", "onnxruntime", "--against", "native", NO_SHRINK, status=1)


def test_no_backend_is_checked_against_itself(kg):
    kg.c_kernel()
    kg.c_kernel(name="old/kernel.c")
    kg.write("kernelgate.yaml", "cases: small.yaml\nbackends: {mine: kernel.c, old: old/kernel.c}")
    for same in ("kernel.c", "twin=./kernel.c", "mine"):
        assert "is the same backend" in kg("run", "-b", same, "--against", "kernel.c", status=2)
    kg("run", "--against", "old")
    assert list(kg.saved()["backends"]) == ["mine"]


def test_a_subfolder_finds_the_config_above_it(kg):
    kg.python_kernel("dst += params.name == 'a'")
    kg.write("kernelgate.yaml", "cases: small.yaml\nbackends: {mine: kernel.py}")
    kg.write("src/deep/empty", "")
    text = kg("run", cwd=kg.path / "src/deep", status=1)
    assert "Config: ../../kernelgate.yaml. Cases: ../../small.yaml. Baseline: none." in text
    command = text.partition("reproduce      kernelgate ")[2].splitlines()[0]
    kg(*command.split(), NO_SHRINK, cwd=kg.path / "src/deep", status=1)


@pytest.mark.parametrize(
    ("name", "text", "is_absent"),
    [
        ("k.py", "def resize(:", False),
        ("k.py", "resize = undefined_name", False),
        ("k.py", "resize = id\ndef setup(options): options['typo']", False),
        ("k.c", "int lost(void); int kg_resize(void) { return lost(); }", False),
        ("k.c", "int misnamed(void) { return 0; }", False),
        ("k.py", "import no_such_vendor_sdk", True),
        ("k.py", "resize = id\ndef setup(options): open('no_such_board')", True),
        (
            "k.py",
            "import kernelgate as k\nresize = id\ndef setup(_): raise k.Unsupported('no')",
            True,
        ),
    ],
)
def test_optional_excuses_only_what_is_absent(kg, name, text, is_absent):
    entry = f"{{use: {kg.write(name, text)}, optional: true}}"
    kg.write("kernelgate.yaml", f"backends: {{x: {BASE}, y: {entry}}}")
    said = kg("run", "small.yaml", status=0 if is_absent else 2)
    assert ("y is missing" if is_absent else "y will not load") in said


@pytest.mark.parametrize(
    ("entry", "arguments", "warning"),
    [
        ("{use: kernel.c}", ["-k", "a/", "-k", "typo"], "-k typo selects no case"),
        ("{use: kernel.c}", ["--baseline", "b.txt"], "no entry for k, only for renamed"),
        ("{use: kernel.c, supports: {mode: [linear, area]}}", [], "no case checked mode area"),
        ("{use: kernel.c, supports: {dtype: [f32, f16]}}", [], "no case checked dtype float16"),
        ("{use: picky.py, supports: {op: resize}}", [], "k declined 2 of the 3 cases"),
        ("{use: kernel.c, supports: {mode: linear}}", [], None),
    ],
)
def test_a_run_that_checked_less_than_it_seems_to_says_so(kg, entry, arguments, warning):
    kg.c_kernel()
    kg.python_kernel("if params.name != 'a': raise kernelgate.Unsupported('no')", name="picky.py")
    kg.write("b.txt", "kernelgate baseline 1\nrenamed a/b pass\n")
    kg.write("kernelgate.yaml", f"backends: {{k: {entry}}}")
    text = kg("run", "small.yaml", "-b", "k", *arguments)
    assert ("WARNING" in text) == bool(warning)
    for report in (
        text,
        kg.read("reports/latest/summary.md"),
        kg.read("reports/latest/report.html"),
    ):
        assert warning is None or warning in report


def test_a_config_without_backends_says_what_ran_instead(kg):
    kg.write("kernelgate.yaml", "cases: small.yaml")
    assert "kernelgate.yaml names no backend, so the stock libraries" in kg("run")


def test_merge_records_what_a_whole_run_would(kg):
    entry = "{use: kernel.py, known: {when: {channels: 2}, reason: why, max_error: 0.11}}"
    config = (
        f"cases: small.yaml\nbaseline: b.txt\nportable_baseline: true\nbackends: {{k: {entry}}}"
    )
    kg.write("kernelgate.yaml", config)
    kg.python_kernel()
    kg("run", "--update-baseline")
    whole = kg.read("b.txt")
    assert " ruled" in whole
    for index in (1, 2):
        kg("run", f"--shard={index}/2", "--out", index)
    (kg.path / "b.txt").unlink()
    kg("merge", 1, 2, "--update-baseline")
    assert kg.read("b.txt") == whole


def test_merge_does_not_take_a_shards_baseline_for_its_own(kg):
    run = ("run", "small.yaml", "-b", kg.python_kernel("dst += 1"), "--baseline", "old.txt")
    kg(*run, "--update-baseline", NO_SHRINK)
    kg(*run, "--shard=1/1", "--out", "shard")
    kg.write("new.txt", "kernelgate baseline 1\n")
    assert "3 new failures" in kg("merge", "shard", "--baseline", "new.txt", status=1)


def test_two_updates_at_once_keep_both_backends(kg):
    waits = "open('started', 'w').close()\nwhile not os.path.exists('go'): time.sleep(0.02)"
    update = ("run", "small.yaml", "--baseline", "b.txt", "--update-baseline", "-b")
    slow = kg.command(*update, kg.python_kernel(waits, name="slow.py"), "--out", "slow")
    with subprocess.Popen(slow, cwd=kg.path) as process:
        try:
            while not (kg.path / "started").exists() and process.poll() is None:
                time.sleep(0.02)
            kg(*update, BASE)
        finally:
            kg.write("go", "")
    recorded = re.findall(r"^(\w+) ran ", kg.read("b.txt"), re.MULTILINE)
    assert recorded == ["base"] * 3 + ["slow"] * 3


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["run", "small.yaml", "-b", "broken.c"], "does not compile"),
        (["run", "small.yaml", "--config", "typo.yaml"], "no such file"),
        (["run", "small.yaml", "--timeout=soon"], "--timeout"),
        (["run", "--no-such-flag"], "--no-such-flag"),
        (["merge", "nowhere"], "nowhere"),
    ],
)
def test_exit_2_takes_the_earlier_verdict_away_and_keeps_its_results(kg, arguments, reason):
    kg.write("broken.c", "int kg_resize( <b>")
    kg("run", "small.yaml", "-b", BASE, "--out", "out")
    kg(*arguments, "--out", "out", status=2)
    summary = kg.read("out/summary.md")
    assert summary.startswith("## kernelgate: no verdict")
    assert reason in summary
    assert JUnitXml.fromfile(str(kg.path / "out/junit.xml")).errors == 1
    assert "Gate passed" not in kg.read("out/report.html")
    assert "Gate passed" in kg("report", "out")
