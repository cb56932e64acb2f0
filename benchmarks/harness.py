"""Measures the harness itself, each figure beside a yardstick from the same run.

python benchmarks/harness.py [compare] [suite] [explore] [startup] [scale] [report]
RELEASED=path/to/an/earlier/kernelgate python benchmarks/harness.py release
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from detection import write_kernel

from kernelgate.base import cache_folder
from kernelgate.casefile.loader import load_suite, suite_of_mappings
from kernelgate.checker.judge import Judge
from kernelgate.model.case import Case
from kernelgate.model.tiles import Tile
from kernelgate.model.tiling import chunk_indices

HERE = Path(__file__).parent
BASE = HERE.parent / "tests" / "kernels" / "base.c"
KERNELGATE = [sys.executable, "-m", "kernelgate"]
CORE = [*KERNELGATE, "run", "builtin:core"]


def measured(*command: object, status: int = 0, remembering: bool = False) -> tuple[float, float]:
    """Seconds, and the peak MiB of the command's largest process."""
    if not remembering:
        (cache_folder() / "passes").unlink(missing_ok=True)
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, code, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(code) != status:
        raise RuntimeError(f"{command} ended with {code}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def best(*command: object, runs: int = 2) -> float:
    return min(measured(*command)[0] for _ in range(runs))


def compare() -> None:
    """26M float32 values against an array of expected ones."""
    [case] = suite_of_mappings([{"input": {"shape": [1, 100, 1, 1]}, "size": [512, 512]}]).values()
    for high in (1, 255):
        print(f"  values below {high}")
        expected = high * np.random.default_rng(0).random(case.output.shape, np.float32)
        compare_arrays(case, expected * np.float32(1 + 2e-7), expected, limit=1e-5 * high)


def compare_arrays(case: Case, got: np.ndarray, expected: np.ndarray, limit: float) -> None:
    planes = case.output.planes(expected)

    def kernelgate() -> None:
        regions = (
            (*index, *(slice(0, n) for n in planes.shape[len(index) :]))
            for index in chunk_indices(planes.shape)
        )
        tiles = (Tile(region, planes[region].astype(np.float64), limit) for region in regions)
        assert Judge(case, None).compare(tiles, {"output": got}).passed

    def assert_allclose() -> None:
        np.testing.assert_allclose(got, expected, rtol=0, atol=limit)

    times = {kernelgate: [], assert_allclose: []}
    for function in [*times] * 7:
        times[function].append(timeit.timeit(function, number=1))
    for function, seconds in times.items():
        tracemalloc.start()
        function()
        extra = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        print(f"    {function.__name__}: {min(seconds):.3f} s, {extra:.0f} MiB extra")
    print(f"    ratio {min(times[assert_allclose]) / min(times[kernelgate]):.1f}x")


def suite() -> None:
    """builtin:core on native, against a plain pytest file with no guards or isolation."""
    two, one = (best(*CORE, "-b", "native", "-j", jobs) for jobs in (2, 1))
    plain = best(
        sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", HERE / "plain_pytest.py"
    )
    for name, seconds in (("two workers", two), ("one worker", one), ("plain pytest", plain)):
        print(f"  {name}: {seconds:.1f} s ({seconds / two:.2f}x)")
    print(f"  base.c on two workers: {best(*CORE, '-b', BASE, '-j', 2):.1f} s")


def explore() -> None:
    """builtin:explore on the narrow kernels of two blind sets, by default and with a budget."""
    for listing in ("blind_eighth.json", "blind_ninth.json"):
        kernels = json.loads(BASE.with_name(listing).read_text())
        for kernel in (each for each in kernels if each["kind"] == "correct"):
            write_kernel(kernel, BASE.with_name(kernel["base"]), Path())
            figures = []
            for budget in ([], ["--budget", 1000]):
                seconds, _ = measured(*KERNELGATE, "run", "builtin:explore", "-j", 2, *budget)
                saved = json.loads(Path("reports/latest/results.json").read_text())
                lines = saved["coverage"][kernel["name"]]["kernel.c"]
                share = lines["reached"] / lines["lines"]
                figures.append(
                    f"{len(saved['results'])} cases, {seconds:.1f} s, {share:.0%} of lines"
                )
            print(f"  {kernel['name']}: {'; '.join(figures)}", flush=True)


def startup() -> None:
    """A one-case run on a cached C kernel, against importing NumPy."""
    Path("one.yaml").write_text("cases: [{input: {shape: 1x1x4x4}, scale: 2}]")
    for name, command in (
        ("import numpy", [sys.executable, "-c", "import numpy"]),
        ("--help", [*KERNELGATE, "--help"]),
        ("one case", [*KERNELGATE, "run", "one.yaml", "-b", BASE]),
    ):
        print(f"  {name}: {best(*command, runs=5):.2f} s")


def release() -> None:
    """The same work on an earlier installation and on this one, by turns, with builds cached."""
    Path("one.yaml").write_text("cases: [{input: {shape: 1x1x4x4}, scale: 2}]")
    operators = ("resize", "resize_backward", "warp_perspective", "ibilinear")
    core = ["builtin:core", *(word for op in operators for word in ("-k", f"/{op}-"))]
    commands = [os.environ["RELEASED"]], KERNELGATE
    for command in commands:
        measured(*command, "run", "builtin:core", "-k", "threads/", "-b", "native", "-b", BASE)
    for name, arguments, runs in (
        ("one case on base.c", ["one.yaml", "-b", BASE], 9),
        ("core on base.c", [*core, "-b", BASE], 4),
        ("core on native and three libraries", core, 2),
    ):
        turns = []
        for _ in range(runs):
            seconds = [measured(*command, "run", *arguments)[0] for command in commands]
            turns.append([*seconds, measured(*KERNELGATE, "run", *arguments, remembering=True)[0]])
        then, *now = np.min(turns, axis=0)
        first, again = (f"{seconds:.2f} s ({seconds / then:.2f}x)" for seconds in now)
        print(f"  {name}: {then:.2f} s then; now {first} at first, {again} again", flush=True)


def scale() -> None:
    """Time and memory of the largest bundled cases, and of ten times the work."""
    warp = "op: warp_perspective, layout: NCHW4, dtype: qint8, matrix: {fill: wild}, size: 11x12"
    nki = "mode: nearest, layout: NHWC, size: 59x38"
    for name, template, usual in (
        ("warp batch", f"{warp}, input: {{shape: [@, 3, 10, 11, 4]}}", 2200),
        ("nki batch", f"{nki}, input: {{shape: [@, 30, 20, 1280]}}", 10),
        ("case count", "input: {shape: 1x3x9x9}, scale: 2, seed: {from: 1, to: @}", 10_000),
    ):
        for count in (1, usual, 10 * usual):
            Path("x.yaml").write_text(f"cases: [{{{template.replace('@', str(count))}}}]")
            seconds, memory = measured(*KERNELGATE, "run", "x.yaml", "-b", "native")
            tensors = next(iter(load_suite(["x.yaml"]).values())).footprint / 2**20
            print(f"  {name} {count}: {seconds:.1f} s, {memory:.0f} MiB for {tensors:.1f} MiB")


def report() -> None:
    """A report of over 100,000 results: its size, and how long Chromium takes to open it."""
    from playwright.sync_api import sync_playwright

    measured(*KERNELGATE, "run", "-b", "onnxruntime")
    saved = json.loads(Path("reports/latest/results.json").read_text())
    cases, results = saved["cases"].copy(), saved["results"].copy()
    for prefix in "abcdefg":
        saved["cases"] |= {prefix + case: fields for case, fields in cases.items()}
        saved["results"] += [result | {"case": prefix + result["case"]} for result in results]
    Path("reports/latest/results.json").write_text(json.dumps(saved))
    measured(*KERNELGATE, "report", "reports/latest")
    path = Path("reports/latest/report.html").absolute()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page()
        started = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("#matrix tbody tr")
        seconds = time.perf_counter() - started
    megabytes = path.stat().st_size / 1e6
    print(f"  {len(saved['results']):,} results: {megabytes:.1f} MB, open after {seconds:.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (compare, suite, explore, startup, scale, report)}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        chosen = sys.argv[1:] or [*parts]
        parts["release"] = release
        for name in chosen:
            print(f"{name}: {parts[name].__doc__}", flush=True)
            # In a process of its own, since a command inherits its parent's peak memory.
            with ProcessPoolExecutor(1, get_context("fork")) as process:
                process.submit(parts[name]).result()
