import json
import os
import subprocess
import sys
import time

import pytest

from support import BASE, NO_SHRINK, planted

PART = ("-k", "channel-tails/", "-k", "whole-ratio-coordinates/", NO_SHRINK)


def test_merged_shards_equal_a_local_run_and_gate_once(kg):
    kernel = kg.c_kernel(planted("integer_truncation")["edits"])
    kg("run", *PART, "-b", kernel, "-b", BASE, "--out", "whole", status=1)
    for index in (1, 2, 3):
        kg("run", *PART, "-b", kernel, "-b", BASE, f"--shard={index}/3", "--out", index, status=1)
    assert "in 1 finding" in kg("merge", 3, 1, 2, status=1)
    assert kg.results() == kg.results("whole")
    kg("merge", 1, 2, 3, "--baseline", "b.txt", "--update-baseline")
    kg("merge", 1, 2, 3, "--baseline", "b.txt")
    kg("run", *PART, "-b", kernel, "-b", BASE, "--baseline", "b.txt")


def test_merge_refuses_missing_repeated_and_mismatched_shards(kg):
    def shard(out, part, *extra):
        kg("run", "small.yaml", "-b", "kernel.c", "--shard", part, "--out", out, *extra)

    kg.c_kernel()
    shard("a", "1/2")
    shard("b", "2/2")
    shard("seeded", "2/2", "--seed", 1)
    shard("fewer", "2/2", "-k", "float32")
    kg.c_kernel(planted("round_half_even")["edits"])
    shard("edited", "2/2")
    for folders, reason in (
        (["a"], "2/2 is missing"),
        (["a", "b", "b"], "2/2 is repeated"),
        (["a", "seeded"], "seeds differ"),
        (["a", "fewer"], "cases differ"),
        (["a", "edited"], "backends differ"),
    ):
        assert reason in kg("merge", *folders, status=2)


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two workers on loopback, in a folder of their own."""
    folder = tmp_path_factory.mktemp("cluster")
    address = folder / "scheduler.json"

    def start(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        local = ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", address]
        return subprocess.Popen([*command, *local], cwd=folder, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        while not (address.exists() and address.read_text().rstrip().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.1)
        yield json.loads(address.read_text())["address"], [worker.pid for worker in processes[1:]]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_dask_run_equals_a_local_one_though_a_worker_is_killed(kg, cluster):
    url, workers = cluster
    kg.write("include/skew.h", "#define SKEW 0\n")
    kg.c_kernel(
        [
            *planted("integer_truncation")["edits"],
            ("  return sum;", '#include "skew.h"\n  return sum + SKEW;'),
        ]
    )
    # Halfway through, the kernel ends the Dask worker that it runs under, once.
    kg.python_kernel(f"""
        dask_worker = int(open(f"/proc/{{os.getppid()}}/stat").read().rpartition(")")[2].split()[1])
        if dask_worker in {workers} and src.shape[-1] == 31 and not os.path.exists("killed"):
            assert not __file__.startswith({str(kg.path)!r})
            open("killed", "w").close()
            os.kill(dask_worker, 9)
    """)
    kg.write(
        "kernelgate.yaml",
        """
        backends:
          c: {sources: kernel.c, cflags: -Iinclude}
          py: {use: kernel.py, supports: {op: resize}}
    """,
    )
    kg("run", *PART, "--out", "local", status=1)
    kg("run", *PART, "--scheduler", url, status=1)
    assert kg.results() == kg.results("local")
    assert (
        sum(
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
            for pid in workers
        )
        == 1
    )
