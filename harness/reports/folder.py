"""Writes a run's folder."""

from pathlib import Path

from ..base import write_atomically
from ..results.run import REPRO_FOLDER, RESULTS_FILE, Run
from .html import render_html
from .junit import render_junit
from .markdown import render_markdown
from .withdrawal import JUNIT_FILE, REPORT_FILE, SUMMARY_FILE


def save_run(run: Run, folder: Path) -> None:
    rendered = _reproductions(run, folder) | _reports(run, folder)
    write_atomically({**rendered, folder / RESULTS_FILE: run.json_pieces()})


def save_reports(run: Run, folder: Path) -> None:
    write_atomically({**_reproductions(run, folder), **_reports(run, folder)})


def _reports(run: Run, folder: Path) -> dict[Path, str]:
    return {
        folder / REPORT_FILE: render_html(run),
        folder / JUNIT_FILE: render_junit(run),
        folder / SUMMARY_FILE: render_markdown(run),
    }


def _reproductions(run: Run, folder: Path) -> dict[Path, str]:
    """Only a file's name is taken from the run, which may have come from elsewhere."""
    files = {each.file: each.text for each in run.reductions}
    files |= {each.script_file: each.script or "" for each in run.reductions if each.script_file}
    return {folder / REPRO_FOLDER / Path(name).name: text for name, text in files.items() if text}
