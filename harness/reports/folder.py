"""Writes a run's folder."""

from pathlib import Path

from ..files import write_atomically
from ..results.run import RESULTS_FILE, Run

REPORT_FILE = "report.html"


def save_run(run: Run, folder: Path) -> None:
    write_atomically({folder / RESULTS_FILE: run.to_json()})
