"""Starts a host, in any interpreter that has NumPy. kernelgate need not be installed there.

Run as a script: python -P bootstrap.py HARNESS_FOLDER ADAPTERS_FOLDER CHANNEL
"""

import importlib
import importlib.util
import sys


def import_from(name: str, folder: str) -> None:
    spec = importlib.util.spec_from_file_location(name, f"{folder}/__init__.py")
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


if __name__ == "__main__":
    harness, adapters, channel = sys.argv[1:]
    import_from("kernelgate", harness)
    import_from("kernelgate.adapters", adapters)
    importlib.import_module("kernelgate.processes.host").serve(int(channel))
