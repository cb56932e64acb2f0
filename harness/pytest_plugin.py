"""The pytest plugin. It does nothing, and imports nothing more, without --kernelgate."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kernelgate")
    group.addoption(
        "--kernelgate",
        action="store_true",
        help="Collect YAML case files, one test per case and backend.",
    )
    group.addoption(
        "--kernelgate-backend",
        action="append",
        default=[],
        metavar="BACKEND",
        help="As -b of kernelgate run. Repeatable.",
    )
    group.addoption(
        "--kernelgate-config", type=Path, metavar="FILE", help="As --config of kernelgate run."
    )
    group.addoption(
        "--kernelgate-baseline", type=Path, metavar="FILE", help="As --baseline of kernelgate run."
    )
    group.addoption(
        "--kernelgate-seed", type=int, default=0, metavar="N", help="As --seed of kernelgate run."
    )
    group.addoption(
        "--kernelgate-timeout", type=float, metavar="S", help="As --timeout of kernelgate run."
    )


@pytest.hookimpl(trylast=True)  # so that a conftest.py can turn it on
def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("kernelgate"):
        from .gate.gatekeeper import Gatekeeper

        config.pluginmanager.register(Gatekeeper(config), "kernelgate-gatekeeper")
