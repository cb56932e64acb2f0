"""Runs the kernelgate command in a fork of a process that has done its importing already."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(["tests.warming"])


def run_forked(arguments, folder):
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        process = _SERVER.Process(target=_main, args=(arguments, folder, dict(os.environ), outputs))
        process.start()
        process.join()
        return CompletedProcess(arguments, process.exitcode, *map(Path.read_text, outputs))


def _main(arguments, folder, environment, outputs):
    from kernelgate.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.environ.pop("PYTEST_CURRENT_TEST", None)  # or no nursery would have this environment
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["kernelgate", *arguments]
    main()
