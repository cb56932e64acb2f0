"""Turns the kernelgate plugin on for `pytest cases/`."""

from pathlib import Path

pytest_plugins = ["pytester"]

CASES = Path(__file__).parent / "cases"


def pytest_configure(config):
    paths = (Path(argument.partition("::")[0]).resolve() for argument in config.args)
    if any(path.is_relative_to(CASES) for path in paths):
        config.option.kernelgate = True
