"""The arguments and options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from pydantic import ByteSize, TypeAdapter, ValidationError

from ..casefile.loader import DEFAULT_MAX_BYTES
from ..casefile.models.sources import lengths_in
from ..model import Shape
from ..processes.fleet import DEFAULT_TIMEOUT
from ..results.machine import available_cores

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


def _dimension(text: str) -> tuple[str, Shape]:
    name, _, value = text.rpartition("=")
    if not name:
        raise ValueError(f"'{text}' is not NAME=N, or an input's NAME=1x3x224x224")
    return name, lengths_in(value)


def option(usage: str, text: str, **details: Any) -> Callable[[Any], Callable[..., Any]]:
    """`usage` is the flags, then any name for the parameter, then that of the value."""
    *flags, metavar = usage.split()
    return click.option(*flags, metavar=metavar, help=text, **details)


cases = click.argument("sources", nargs=-1, metavar="[CASES]...")
backends = option(
    "-b --backend backends BACKEND",
    "An adapter, a name from the config, or [NAME=]PATH of a kernel. Repeatable.",
    multiple=True,
)
keywords = option(
    "-k keywords TEXT",
    "Only cases with this in their id, or with this tag. Repeatable.",
    multiple=True,
)
config = option("--config FILE", "The config. [default: kernelgate.yaml]", type=PATH)
out = option("--out DIR", "Where results go.", type=PATH, default=DEFAULT_OUT, show_default=True)
jobs = option(
    "-j --jobs N",
    "Worker processes. [default: one per core]",
    type=click.IntRange(1, 1024),
    default=available_cores,
)
seed = option("--seed N", "Added to each case's seed.", type=click.IntRange(0), default=0)
timeout = option(
    "--timeout S",
    "Seconds that one call of a kernel may take.",
    type=seconds,
    default=DEFAULT_TIMEOUT,
    show_default=True,
)
max_bytes = option(
    "--max-bytes SIZE",
    "The most memory that one case's tensors may span. [default: 2GiB]",
    type=_byte_count,
    default=DEFAULT_MAX_BYTES,
)
dims = option(
    "--dim dims NAME=N",
    "A model's dynamic dimension, or an input's shape such as images=1x3x224x224. Repeatable.",
    type=_dimension,
    multiple=True,
)
baseline = option("--baseline FILE", "Gate against this baseline.", type=PATH)
update_baseline = click.option(
    "--update-baseline", is_flag=True, help="Record the results as the baseline."
)
shrink_seconds = option(
    "--shrink-seconds S",
    "Time for shrinking each backend's findings. 0 turns it off.",
    type=click.FloatRange(0, 86400),
    default=10.0,
    show_default=True,
)
