"""The arguments and options that several commands share."""

import math
from pathlib import Path
from typing import Any

import click
from pydantic import ByteSize, TypeAdapter, ValidationError

from ..casefile.loader import DEFAULT_MAX_BYTES
from ..results.machine import available_cores
from ..runner.fleet import DEFAULT_TIMEOUT

DEFAULT_OUT = Path("reports/latest")
PATH = click.Path(path_type=Path)


def _byte_count(text: Any) -> int:
    try:
        return text if isinstance(text, int) else int(TypeAdapter(ByteSize).validate_python(text))
    except ValidationError:
        raise ValueError(f"'{text}' is not a size such as 8GiB") from None


def seconds(text: Any) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise ValueError(f"{text} is not a positive number of seconds")
    return value


cases = click.argument("sources", nargs=-1, metavar="[CASES]...")
backends = click.option(
    "-b",
    "--backend",
    "backends",
    multiple=True,
    metavar="BACKEND",
    help="An adapter, a name from the config, or [NAME=]PATH of a kernel. Repeatable.",
)
keywords = click.option(
    "-k",
    "keywords",
    multiple=True,
    metavar="TEXT",
    help="Only cases with this in their id, or with this tag. Repeatable.",
)
config = click.option(
    "--config", type=PATH, metavar="FILE", help="The config. [default: kernelgate.yaml]"
)
out = click.option(
    "--out",
    type=PATH,
    default=DEFAULT_OUT,
    show_default=True,
    metavar="DIR",
    help="Where results go.",
)
jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 1024),
    default=available_cores,
    metavar="N",
    help="Worker processes. [default: one per core]",
)
seed = click.option(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="Added to each case's seed."
)
timeout = click.option(
    "--timeout",
    type=seconds,
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="S",
    help="Seconds that one call of a kernel may take.",
)
max_bytes = click.option(
    "--max-bytes",
    type=_byte_count,
    default=DEFAULT_MAX_BYTES,
    metavar="SIZE",
    help="The most memory that one case's tensors may span. [default: 2GiB]",
)
baseline = click.option("--baseline", type=PATH, metavar="FILE", help="Gate against this baseline.")
update_baseline = click.option(
    "--update-baseline", is_flag=True, help="Record the results as the baseline."
)
shrink_seconds = click.option(
    "--shrink-seconds",
    type=click.FloatRange(0, 86400),
    default=10.0,
    show_default=True,
    metavar="S",
    help="Time for shrinking each backend's findings. 0 turns it off.",
)
