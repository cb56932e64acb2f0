"""kernelgate init."""

import json
from importlib import metadata
from pathlib import Path

import click

from ..files import write_atomically
from ..gate.baseline import Baseline
from ..text import printable
from . import options

_SCAFFOLD = Path(__file__).parent.parent / "scaffold"
_FILES = {
    "kernelgate.yaml": "kernelgate.yaml",
    "shim.c": "kernelgate/shim.c",
    "example_resize.c": "kernelgate/example_resize.c",
    "cases.yaml": "kernelgate/cases.yaml",
    "workflow.yml": ".github/workflows/kernelgate.yml",
}
_SOURCE_MARK = "@SOURCE@"
_ASK_FOR_SOURCE = "${KERNELGATE_SOURCE:?set this repository variable to a pip source of kernelgate}"

_NEXT_STEPS = """
Next:
  kernelgate run                    checks the example kernel
  edit kernelgate/shim.c            to call your kernel, and list its files in kernelgate.yaml
  kernelgate run --update-baseline  records the results; commit kernelgate/baseline.txt"""


@click.command()
@click.argument("folder", type=options.PATH, default=".", metavar="[DIR]")
def init_command(folder: Path) -> None:
    """Files that exist are left as they are."""
    texts = {
        target: (_SCAFFOLD / name).read_text().replace(_SOURCE_MARK, _source())
        for name, target in _FILES.items()
    }
    texts["kernelgate/baseline.txt"] = Baseline().text()
    fresh = {
        folder / target: text for target, text in texts.items() if not (folder / target).exists()
    }
    write_atomically(fresh)
    for path in (folder / target for target in texts):
        click.echo(
            printable(f"wrote {path}" if path in fresh else f"kept  {path}, which already exists")
        )
    click.echo(_NEXT_STEPS)


def _source() -> str:
    """Where CI can install this kernelgate from. Its bare name on an index may be a stranger's."""
    try:
        origin = json.loads(
            metadata.distribution("kernelgate").read_text("direct_url.json") or "{}"
        )
    except metadata.PackageNotFoundError:
        origin = {}
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    is_plain = url.startswith("https://") and not set(url) & set('@"$`\\')
    return f"${{KERNELGATE_SOURCE:-git+{url}@{commit}}}" if commit and is_plain else _ASK_FOR_SOURCE
