"""Sums up saved `kernelgate bench` runs: native against the fastest library on each case.

A library counts in whichever layout of a case suits it best, and its conversions are not timed.
Of several runs, every backend counts with its best time on each case.

kernelgate bench builtin:everyday && python benchmarks/native.py reports/latest
"""

import json
import sys
from pathlib import Path
from statistics import geometric_mean, median

runs = [json.loads(Path(folder, "results.json").read_text()) for folder in sys.argv[1:]]


def work_of(result: dict) -> str:
    """The case, whatever its layout."""
    case = dict(runs[0]["cases"][result["case"]])
    layout = case.pop("layout")
    for name in ("input", "output"):
        if layout in ("NCHW", "NHWC"):
            case[name] = sorted(zip(layout, case[name]["shape"], strict=True))
    return json.dumps(case, sort_keys=True)


def microseconds(result: dict) -> float:
    return result["timing"]["median_us"]


results = (each for run in runs for each in run["results"] if each["timing"] and microseconds(each))
slowest_first = sorted(results, key=microseconds, reverse=True)
timed = {(each["backend"], each["case"]): each for each in slowest_first}.values()
ratios, speedups = [], []
for ours in (result for result in timed if result["backend"] == "native"):
    if ours["timing"]["threads"] == 2:
        speedups.append(ours["timing"]["speedup"])
    others = [r for r in timed if r["backend"] != "native" and work_of(r) == work_of(ours)]
    if fastest := min(others, key=microseconds, default=None):
        ratios.append(microseconds(fastest) / microseconds(ours))
        figures = f"{microseconds(ours):8.0f} us {ours['timing']['bandwidth_share']:5.0%} of memory"
        print(f"{ratios[-1]:6.2f}x {fastest['backend']:12}{figures}  {ours['case']}")
for title, values in (("against the fastest", ratios), ("on two threads", speedups)):
    if values:
        middle = f"geometric mean {geometric_mean(values):.2f}x, median {median(values):.2f}x"
        print(f"{title}, {len(values)} cases: {middle}, lowest {min(values):.2f}x")
