"""A baseline as a reviewer and git meet it."""

import difflib
import shutil
import subprocess

import pytest

from support import NO_SHRINK, ROOT, planted

MANY = """
cases:
  - name: sizes
    dtype: [uint8, float32]
    mode: [linear, nearest]
    input: {shape: {c: [1, 3], h: [4, 7], w: [5, 9, 16]}}
    size: [6x11, 3x3, 13x8]
  - {name: other, input: {shape: {h: 3, w: [2, 3, 4, 5, 6]}}, size: [5x5, 2x9]}
"""
CONFIG = "cases: many.yaml\nbaseline: b.txt\nbackends: {k: kernel.c}"
UPDATE = ("run", "--update-baseline", NO_SHRINK)


@pytest.fixture
def green(kg):
    kg.write("many.yaml", MANY)
    kg.write("kernelgate.yaml", CONFIG)
    kg.c_kernel()
    kg(*UPDATE)
    return kg.read("b.txt")


def test_accepting_one_fault_is_a_short_diff_that_names_it(kg, green):
    assert len(green.splitlines()) < 10
    kg.c_kernel(planted("integer_truncation")["edits"])
    assert "regressions" in kg("run", NO_SHRINK, status=1)
    assert "pass -> fail values, because it truncates" in kg(*UPDATE)
    diff = list(difflib.unified_diff(green.splitlines(), kg.read("b.txt").splitlines(), n=0))
    assert len(diff) < 10
    assert "truncates instead of rounding" in "".join(diff)
    kg("run")
    assert "truncates instead of rounding" in kg.read("reports/latest/summary.md")


def test_a_summed_up_case_is_lost_even_if_another_takes_its_place(kg, green):
    kg.write("many.yaml", MANY.replace("[2, 3, 4, 5, 6]", "[2, 3, 4, 5, 7]"))
    assert "2 lost results" in kg("run", status=1)
    assert "2 added, 2 removed" in kg(*UPDATE)
    kg("run")


def test_two_branches_merge(kg, green, needs):
    kg.write("base.txt", green)
    kg.write("many.yaml", MANY + "  - {name: added, input: {shape: 1x1x2x2}, scale: 2}\n")
    kg(*UPDATE)
    kg.write("theirs.txt", kg.read("b.txt"))
    kg.write("b.txt", green)
    kg.write("many.yaml", MANY)
    kg.c_kernel(planted("integer_truncation")["edits"])
    kg(*UPDATE)
    merge = [needs("git"), "merge-file", "b.txt", "base.txt", "theirs.txt"]
    subprocess.run(merge, cwd=kg.path, check=True)
    kg.write("many.yaml", MANY + "  - {name: added, input: {shape: 1x1x2x2}, scale: 2}\n")
    assert "nothing changed" in kg(*UPDATE)


def test_an_update_says_that_it_converts_the_first_format(kg):
    shutil.copytree(ROOT / "tests/formats/1", kg.path, dirs_exist_ok=True)
    kg("run")
    before = kg.results()
    assert "nothing changed, converted from format 1 to format 2" in kg(*UPDATE)
    assert "one step too bright" in kg.read("baseline.txt")
    kg("run")
    assert kg.results() == before


def test_a_stored_baseline_of_the_second_format_still_opens(kg):
    shutil.copytree(ROOT / "tests/formats/2", kg.path, dirs_exist_ok=True)
    stored = kg.read("baseline.txt")
    assert "nothing changed" in kg(*UPDATE)
    assert kg.read("baseline.txt") == stored
    assert {result["verdict"] for result in kg.results()} == {"ok", "known"}
