"""Sums up a saved `kernelgate bench` run: native against the fastest library on each case.

kernelgate bench && python benchmarks/native.py reports/latest
"""

import json
import sys
from pathlib import Path
from statistics import geometric_mean

results = json.loads(Path(sys.argv[1], "results.json").read_text())["results"]
timed = [r for r in results if r["timing"] and r["timing"]["median_us"] and not r["via"]]
ratios, speedups = {}, []
for ours in (result for result in timed if result["backend"] == "native"):
    median = ours["timing"]["median_us"]
    others = {
        r["backend"]: r["timing"]["median_us"]
        for r in timed
        if r["case"] == ours["case"] and r is not ours
    }
    if ours["timing"]["threads"] == 2:
        speedups.append(ours["timing"]["speedup"])
    if others:
        fastest = min(others, key=others.get)
        ratio = ratios[ours["case"]] = others[fastest] / median
        print(f"{ratio:6.2f}x {fastest:12}{median / 1000:8.2f} ms  {ours['case']}")
for title, values in (("against the fastest", ratios.values()), ("on two threads", speedups)):
    if values:
        mean, lowest = geometric_mean(values), min(values)
        print(f"{title}, {len(values)} cases: geometric mean {mean:.2f}x, lowest {lowest:.2f}x")
