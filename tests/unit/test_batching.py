from types import SimpleNamespace

import pytest

from kernelgate.processes.batching import batches, spread_of
from kernelgate.results.shards import shard_of


def items(*footprints):
    return [SimpleNamespace(case=SimpleNamespace(footprint=size)) for size in footprints]


@pytest.mark.parametrize(
    ("count", "sizes"), [(0, []), (50, [24, 24, 2]), (1600, [100] * 16), (10240, [512] * 20)]
)
def test_batches_keep_the_order_and_grow_with_the_run(count, sizes):
    work = items(*range(count))
    cut = list(batches(work))
    assert [len(batch) for batch in cut] == sizes
    assert [item for batch in cut for item in batch] == work


def test_a_large_case_ends_its_batch():
    assert [len(batch) for batch in batches(items(1, 40 << 20, 1, 1))] == [2, 2]


def test_a_spread_reaches_over_the_whole_list():
    assert spread_of(range(100), 4) == [0, 25, 50, 75]
    assert spread_of(range(3), 4) == [0, 1, 2]


@pytest.mark.parametrize(("cases", "count"), [(1, 3), (10, 3), (5000, 4)])
def test_shards_hold_each_case_once(cases, count):
    suite = dict.fromkeys(range(cases))
    held = [case for index in range(count) for case in shard_of(suite, index + 1, count)]
    assert sorted(held) == list(suite)
