"""Starts a host or a nursery, in any interpreter that has NumPy. It need not have kernelgate.

Run as a script: python -P bootstrap.py HARNESS_FOLDER ADAPTERS_FOLDER MODULE CHANNEL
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
    harness, adapters, module, channel = sys.argv[1:]
    import_from("kernelgate", harness)
    import_from("kernelgate.adapters", adapters)
    importlib.import_module(f"kernelgate.processes.{module}").serve(int(channel))
