"""Helpers that the tests share."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

from forking import run_forked
from kernelgate.casefile.loader import suite_of_mappings

ROOT = Path(__file__).parent.parent
KERNELS = ROOT / "tests" / "kernels"
BASE = KERNELS / "base.c"
VECTORS = ROOT / "tests" / "vectors"
ON_PATH = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
NO_SHRINK = "--shrink-seconds=0"
HAS_GPU = (
    bool(shutil.which("nvidia-smi"))
    and not subprocess.run(["nvidia-smi"], capture_output=True).returncode
)

# A Python kernel that is right, with a place for a fault after it has filled dst.
PYTHON_KERNEL = """
import itertools, os, time
import numpy as np
import kernelgate, kernelgate.arrays
CALLS = itertools.count()
def resize(src, dst, params):
    dst[...] = kernelgate.reference(src, size=params.size, layout=params.layout, mode=params.mode)
{fault}
"""

SMALL_CASES = """
cases:
  - {name: a, input: {shape: [1, 2, 5, 7]}, size: [8, 9]}
  - {name: b, dtype: uint8, input: {shape: [1, 1, 6, 4]}, size: [9, 11]}
  - {name: c, mode: nearest, input: {shape: [2, 1, 3, 5]}, size: [4, 4]}
"""


def one_case(**fields):
    [case] = suite_of_mappings([fields]).values()
    return case


def planted(name):
    listings = (json.loads(path.read_text()) for path in KERNELS.glob("*.json"))
    return next(kernel for listing in listings for kernel in listing if kernel["name"] == name)


class Workspace:
    """An empty folder in which the real command runs."""

    def __init__(self, path):
        self.path = path

    def write(self, name, text):
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return name

    def read(self, name):
        return (self.path / name).read_text()

    def python_kernel(self, fault="", name="kernel.py"):
        return self.write(
            name, PYTHON_KERNEL.format(fault=textwrap.indent(textwrap.dedent(fault), "    "))
        )

    def c_kernel(self, edits=(), name="kernel.c"):
        source = BASE.read_text()
        for old, new in edits:
            assert old in source
            source = source.replace(old, new)
        return self.write(name, source.encode())

    def c_kernel_that_first(self, statements):
        start = "  int status = make_plan(&pl, src, dst, params);\n"
        headers = (
            "#include <signal.h>\n#include <stdio.h>\n#include <unistd.h>\n#include <stdint.h>\n"
        )
        return self.c_kernel(
            [(start, f"{statements}\n{start}"), ("#include <stdint.h>\n", headers)]
        )

    def command(self, *arguments):
        return [sys.executable, "-m", "kernelgate", *map(str, arguments)]

    def __call__(self, *arguments, status=0, **options):
        """With `options` for subprocess.run, it gets an interpreter of its own."""
        if options:
            options = {"cwd": self.path, "capture_output": True, "text": True} | options
            done = subprocess.run(self.command(*arguments), **options)
        else:
            done = run_forked([*map(str, arguments)], self.path)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr if status else done.stdout

    def saved(self, folder="reports/latest"):
        def refuse(word):
            raise AssertionError(f"{word} is not strict JSON")

        return json.loads(self.read(f"{folder}/results.json"), parse_constant=refuse)

    def results(self, folder="reports/latest"):
        return self.saved(folder)["results"]

    def by_name(self, key, folder="reports/latest"):
        return {result["case"].partition("/")[0]: result[key] for result in self.results(folder)}
