"""A pass that is remembered must never stand in for a check that could have failed."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from kernelgate.casefile.loader import load_suite
from kernelgate.checker.passes import key_of
from kernelgate.checker.reference import reference_outputs
from kernelgate.model import EXACT, Precision, Tolerance
from support import NO_SHRINK, one_case, planted


def key(case, precision=EXACT, tolerance=None, **changed):
    inputs = case.make_inputs()
    return key_of(case, inputs | reference_outputs(case, inputs) | changed, precision, tolerance)


def as_bytes(value):
    if isinstance(value, tuple):
        return [*map(as_bytes, value)]
    return value.tobytes() if isinstance(value, np.ndarray) else value


def test_cases_with_one_key_have_one_reference():
    small = [case for case in load_suite(["builtin:core"]).values() if case.footprint < 4000]
    by_sizes = {}
    for case in small:
        by_sizes.setdefault((case.op, case.input.extent, case.output.extent), []).append(case)
    compared = set()
    for alike in Random(0).sample(list(by_sizes.values()), 250):
        seen = {}
        for case in alike[:24]:
            with np.errstate(all="ignore"):
                tiles = case.expect(case.make_inputs(), EXACT)
                expected = [as_bytes(tuple(vars(tile).values())) for tile in tiles]
            first, theirs = seen.setdefault(key(case), (case, expected))
            assert expected == theirs, (first.make_id(), case.make_id())
            compared |= {case.op} if first.layout != case.layout else set()
    assert compared >= {"resize", "resize_backward", "warp_perspective", "grid_sample"}


def test_whatever_a_verdict_depends_on_changes_the_key():
    case = one_case(op="warp_affine", dtype="quint8", input={"shape": "1x2x5x7"}, size=[4, 6])
    inputs = case.make_inputs()
    arrays = inputs | reference_outputs(case, inputs)
    others = [
        case.but(border_value=1.0),
        case.but(border=type(case.border).WRAP),
        case.but(rounding=type(case.rounding).TRUNCATE),
        case.but(quant=replace(case.quant, zero_point=3)),
        case.but(output=replace(case.output, dtype=type(case.dtype).INT8)),
    ]
    keys = [key(case), *(key(each, **arrays) for each in others)]
    keys += [key(case, Precision(weight_bits=7)), key(case, tolerance=Tolerance(epsilon=1))]
    for name, array in arrays.items():
        changed = array.copy()
        changed.reshape(-1).view(np.uint8)[-1] ^= 1
        keys.append(key(case, **{name: changed}))
    assert len(set(keys)) == len(keys)


@pytest.fixture
def table(kg, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(kg.path / "cache"))
    return kg.path / "cache/kernelgate/passes"


def test_a_second_run_gives_the_same_results_and_an_edit_still_fails(kg, table):
    kg("run", "small.yaml", "-b", kg.c_kernel())
    first, written = kg.results(), table.stat().st_mtime_ns
    kg("run", "small.yaml", "-b", "kernel.c")
    assert (kg.results(), table.stat().st_mtime_ns) == (first, written)
    kg.c_kernel(planted("integer_truncation")["edits"])
    kg("run", "small.yaml", "-b", "kernel.c", NO_SHRINK, status=1)
    assert kg.by_name("status") == {"a": "pass", "b": "fail", "c": "pass"}


def test_a_damaged_or_unusable_table_changes_nothing(kg, table):
    kg("run", "small.yaml", "-b", kg.c_kernel())
    first, entries = kg.results(), np.fromfile(table, np.uint8)
    entries[6::64] ^= 0x40
    entries.tofile(table)
    kg("run", "small.yaml", "-b", "kernel.c")
    assert kg.results() == first
    table.unlink()
    table.mkdir()
    kg("run", "small.yaml", "-b", "kernel.c")
    assert kg.results() == first
