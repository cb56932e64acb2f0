"""The kernels here report their own times, so nothing depends on this machine's speed."""

import pytest

from kernelgate.results.machine import available_cores
from support import NO_SHRINK

CASE = "input: {shape: [1, 1, 10, 10]}, size: [20, 20]"


def bench(kg, fields, *backends, status=0):
    kg.write("x.yaml", f"cases: [{{{CASE}, {fields}}}]")
    kg(
        "bench",
        "x.yaml",
        *(word for backend in backends for word in ("-b", backend)),
        status=status,
    )
    return kg.results()


def taking(kg, name, microseconds):
    return kg.python_kernel(f"params.elapsed_us = {microseconds}", name=f"{name}.py")


def test_figures_follow_their_formulas(kg):
    kernel = kg.c_kernel_that_first("*params->elapsed_us = params->threads == 1 ? 100 : 62.5;")
    one, two, many = (
        r["timing"]
        for r in bench(kg, "threads: [1, 2, 1000], mode: cubic, bench: {iterations: 10}", kernel)
    )
    assert (one["median_us"], one["p99_us"], one["samples"], one["clock"]) == (
        100,
        100,
        10,
        "kernel",
    )
    assert one["gbps"] == pytest.approx((100 + 400) * 4 / 100e-6 / 1e9)
    assert one["gflops"] == pytest.approx(2 * 16 * 400 / 100e-6 / 1e9)
    assert available_cores() < 2 or (two["speedup"], two["efficiency"]) == (1.6, 0.8)
    assert many["median_us"] is None
    assert "not measured" in kg.read("reports/latest/report.html")


def test_a_wrong_result_is_not_timed(kg):
    [result] = bench(kg, "seed: 0", kg.python_kernel("dst += 1"), status=1)
    assert (result["failure"], result["timing"]) == ("values", None)


@pytest.mark.parametrize(
    ("budget", "slow"),
    [
        ("p99_us: 400", []),
        ("p99_us: 200", ["tortoise"]),
        ("p99_us: {hare: 50, neuron: 1}", ["hare"]),
        ("max_ratio: {hare: 3.1}", []),
        ("max_ratio: {hare: 2.9}", ["tortoise"]),
    ],
)
def test_budgets_fail_the_gate_as_slow(kg, budget, slow):
    backends = taking(kg, "hare", 100), taking(kg, "tortoise", 300)
    results = bench(kg, f"bench: {{iterations: 3, {budget}}}", *backends, status=len(slow))
    assert [result["backend"] for result in results if result["failure"] == "slow"] == slow


def test_a_slow_moment_that_does_not_repeat_is_forgiven(kg):
    # Two calls check the case, and each of three turns makes one to warm up and one to time.
    kernel = kg.python_kernel("""
        with open("calls", "a") as file:
            params.elapsed_us = 900 if file.tell() < 8 else 100
            file.write(".")
    """)
    [result] = bench(kg, "bench: {warmup: 1, iterations: 3, p99_us: 200}", kernel)
    assert (result["status"], len(kg.read("calls"))) == ("pass", 14)


def test_preparation_stays_off_the_clock(kg):
    kernel = kg.python_kernel("""
        open("prepared", "a").write(".")
        result = dst.copy()
        return kernelgate.Prepared(lambda: open("ran", "a").write("."), lambda _: result)
    """)
    bench(kg, "bench: {warmup: 1, iterations: 30}", kernel)
    assert (len(kg.read("prepared")), len(kg.read("ran"))) == (5, 35)


@pytest.mark.parametrize(
    "shortcut",
    [
        "static int calls; if (++calls > 2) *(float *)src->data += 1;",
        "static void *done; if (done == dst->data) return KG_OK; done = dst->data;",
    ],
)
def test_a_kernel_that_goes_wrong_only_while_it_is_timed_fails(kg, shortcut):
    [result] = bench(kg, "bench: {iterations: 9}", kg.c_kernel_that_first(shortcut), status=1)
    assert (result["failure"], result["timing"]) == ("nondeterministic", None)
    assert result["reason"].startswith("while it was timed")


def test_budgets_merge_by_backend_and_an_idle_one_is_noted(kg):
    kg.write(
        "x.yaml",
        f"""
        defaults: {{bench: {{iterations: 3, p99_us: {{hare: 50}}}}}}
        cases: [{{{CASE}, bench: {{p99_us: {{hair: 1}}}}}}]
    """,
    )
    text = kg("bench", "x.yaml", "-b", taking(kg, "hare", 100), status=1)
    assert kg.results()[0]["failure"] == "slow"
    assert "p99_us for hair went unchecked on 1 case" in text


def test_a_failure_in_the_baseline_is_known_and_timed(kg):
    kg.write("x.yaml", f"cases: [{{{CASE}}}]")
    kg.write("kernelgate.yaml", "cases: x.yaml\nbaseline: b.txt\nbackends: {k: kernel.py}")
    kg.python_kernel("dst += 1")
    kg("run", "--update-baseline", NO_SHRINK)
    [result] = bench(kg, "bench: {iterations: 3}")
    assert (result["verdict"], result["timing"]["samples"]) == ("known", 3)
