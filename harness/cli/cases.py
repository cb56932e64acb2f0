"""Commands that run nothing: list, schema and include-dir."""

import json
from pathlib import Path

import click

from ..base import printable
from ..casefile.loader import DEFAULT_SUITE, idle_keywords, load_suite, select, without_explore
from ..casefile.schema import case_file_schema
from ..config.project import Project
from ..kernels.abi import INCLUDE_DIR
from ..model import Shape
from . import options


@click.command()
@options.cases
@options.keywords
@options.config
@options.max_bytes
@options.dims
def list_command(
    sources: tuple[str, ...],
    keywords: tuple[str, ...],
    config: Path | None,
    max_bytes: int,
    dims: tuple[tuple[str, Shape], ...],
) -> None:
    """CASES are case files, ONNX models, folders or builtin:NAME."""
    project, warnings = (
        None if sources and not config else Project(config, upward=True),
        list[str](),
    )
    listed = sources or (project and project.cases) or [DEFAULT_SUITE]
    lengths = (project.config.dims if project else {}) | dict(dims)
    suite = load_suite(without_explore(listed) or listed, max_bytes, lengths, warnings.append)
    click.echo("\n".join(select(suite, keywords)))
    for warning in warnings + idle_keywords(suite, keywords):
        click.echo(f"WARNING: {printable(warning)}.", err=True)


@click.command()
def schema_command() -> None:
    click.echo(json.dumps(case_file_schema(), indent=2))


@click.command()
def include_dir_command() -> None:
    click.echo(INCLUDE_DIR)
