"""kernelgate init."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import click

from ..base import InputError, listed, printable, write_atomically
from ..casefile.writer import yaml_text
from ..gate.baseline import Baseline
from ..gate.writing import baseline_text
from ..operators import DEFAULT_OP
from ..results.run import EXPLORE
from . import options
from .survey import KINDS, Survey, survey

_SCAFFOLD = Path(__file__).parent.parent / "scaffold"
_CONFIG, _WORKFLOW = "kernelgate.yaml", ".github/workflows/kernelgate.yml"
_BASELINE, _CASES = "kernelgate/baseline.txt", "kernelgate/cases.yaml"
_SOURCE_MARK, _LIBRARIES_MARK = "@SOURCE@", "@LIBRARIES@"
_CONFIG_START = "# `kernelgate run` reads this file. Paths are relative to it.\n"


@dataclass(frozen=True)
class _Start:
    """What suits one kind of project."""

    config: str
    # Those of the scaffold, which go in the folder kernelgate.
    files: Sequence[str]
    # What to edit, and why.
    edit: tuple[str, str]
    libraries: Sequence[str] = ()


@click.command()
@click.argument("folder", type=options.PATH, default=".", metavar="[DIR]")
@click.option("--kind", type=click.Choice(KINDS), help="[default: what DIR has, or else c]")
def init_command(folder: Path, kind: str | None) -> None:
    """Files that exist are left as they are."""
    found = survey(folder)
    start = _STARTS[kind or _kind_of(found)](found)
    install = f"      - run: pip install {' '.join(start.libraries)}\n" * bool(start.libraries)
    workflow = (_SCAFFOLD / "workflow.yml").read_text().replace(_LIBRARIES_MARK, install)
    source = _source()
    own_config = folder / _CONFIG
    config = own_config.read_text(errors="replace") if own_config.is_file() else start.config
    examples = [name for name in start.files if f"kernelgate/{name}" in config]
    texts = {
        _CONFIG: start.config,
        **{f"kernelgate/{name}": (_SCAFFOLD / name).read_text() for name in examples},
        _WORKFLOW: workflow.replace(_SOURCE_MARK, source),
        _BASELINE: baseline_text(Baseline()),
        **_ignoring_reports(folder),
    }
    fresh = {folder / name: text for name, text in texts.items() if not (folder / name).exists()}
    write_atomically(fresh)
    for path in (folder / name for name in texts):
        outcome = f"wrote {path}" if path in fresh else f"kept  {path}, which already exists"
        click.echo(printable(outcome))
    steps = [("kernelgate run", "gives a first verdict")]
    if len(examples) == len(start.files):
        steps.append((f"edit {start.edit[0]}", start.edit[1]))
    steps.append(("kernelgate run --update-baseline", f"records the results; commit {_BASELINE}"))
    click.echo("\nNext:\n" + "\n".join(f"  {step:<34}{why}" for step, why in steps))
    if folder / _WORKFLOW in fresh and not source:
        line = workflow.partition(_SOURCE_MARK)[0].count("\n") + 1
        step = (
            f"  edit line {line} of {folder / _WORKFLOW} to say where CI installs kernelgate from"
        )
        click.echo(printable(step))
    if not kind and len(found.kinds) > 1:
        click.echo(f"\nThis is for C. For {listed(found.kinds[1:], 'or')}, give --kind.")


def _kind_of(found: Survey) -> str:
    kinds = found.kinds or ["c"]
    if len(kinds) > 1 and "c" not in kinds:
        raise InputError(f"this project has {listed(kinds)}; choose one with --kind")
    return kinds[0]


def _ignoring_reports(folder: Path) -> dict[str, str]:
    """A .gitignore that exists is the user's own, so the rule then goes beside the reports."""
    own = folder / ".gitignore"
    if own.exists() and b"reports/latest" not in own.read_bytes():
        return {"reports/.gitignore": "/latest/\n"}
    return {".gitignore": "/reports/latest/\n"}


def _config(cases: Sequence[str], backends: Any, remark: str = "") -> str:
    start = yaml_text({"cases": cases, "baseline": _BASELINE})
    return f"{_CONFIG_START}{start}{remark}\n{yaml_text({'backends': backends})}"


def _for_c(found: Survey) -> _Start:
    edit = "kernelgate/shim.c", f"to call your kernel, and list its files in {_CONFIG}"
    files = "shim.c", "example_resize.c", "cases.yaml"
    return _Start((_SCAFFOLD / _CONFIG).read_text(), files, edit)


def _for_python(found: Survey) -> _Start:
    cases = ["builtin:core", EXPLORE]
    if backends := found.backends["python"]:
        libraries = ["opencv-python-headless"] * any("like" in each for each in backends.values())
        edit = _CONFIG, "to say with `supports` which cases your kernel takes"
        return _Start(_config(cases, backends), (), edit, libraries)
    supports = {"op": DEFAULT_OP, "mode": "linear", "dtype": "uint8", "layout": "NHWC"}
    config = _config(
        [*cases, _CASES], {"mine": {"use": "kernelgate/shim.py", "supports": supports}}
    )
    return _Start(config, ("shim.py", "cases.yaml"), ("kernelgate/shim.py", "to call your kernel"))


def _for_torch(found: Survey) -> _Start:
    example = {"use": "kernelgate/example_upsample.py:upsample", "like": "aten.upsample_nearest2d"}
    backends = found.backends["torch"]
    libraries = ["torch", *{"triton"} & (found.imports or set())]
    edit = _CONFIG, "so that `use` names your function, and `like` its signature"
    files = () if backends else ("example_upsample.py",)
    return _Start(_config([EXPLORE], backends or {"mine": example}), files, edit, libraries)


def _for_onnx(found: Survey) -> _Start:
    remark = "# For dynamic dimensions:\n# dims: {height: 224, width: 224}\n"
    config = _config(found.models or ["model.onnx"], {"onnxruntime": {}}, remark)
    edit = _CONFIG, "to name your models, their dimensions and your runtimes"
    return _Start(config, (), edit, ["onnx", "onnxruntime"])


_STARTS = {"c": _for_c, "python": _for_python, "torch": _for_torch, "onnx": _for_onnx}


def _source() -> str:
    """Where CI can install this kernelgate from, or "". Its bare name may be a stranger's."""
    try:
        recorded = metadata.distribution("kernelgate").read_text("direct_url.json")
        origin = json.loads(recorded or "{}")
    except (metadata.PackageNotFoundError, ValueError):
        return ""
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if not commit or origin["vcs_info"].get("vcs") != "git":
        return ""
    # A runner has no ssh key. Hosts serve the same repository over https.
    url = re.sub(r"^ssh://git@(?=[^:/]+/)", "https://", url)
    source = f"git+{url}@{commit}"
    if folder := origin.get("subdirectory"):
        source += f"#subdirectory={folder}"
    # A login must not be written into a file that gets committed.
    is_public = url.startswith(("https://", "http://", "git://")) and "@" not in url
    # These would end the YAML string, or start one of GitHub's expressions.
    is_plain = not set(source) & set('"$\\')
    return source if is_public and is_plain else ""
