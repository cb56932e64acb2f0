"""Keeps the expansion of each bundled case file, which takes seconds to make."""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from ..base import InputError, cache_folder, source_digest

T = TypeVar("T")


def cached(path: Path, make: Callable[[], T]) -> T:
    """`make` must depend only on the file and on kernelgate. A cache that fails is passed by."""
    key = hashlib.sha256(_installation() + bytes(path) + path.read_bytes()).hexdigest()[:32]
    with suppress(Exception):
        kept: T = pickle.loads((cache_folder() / f"{key}.cases").read_bytes())
        return kept
    made = make()
    with suppress(OSError, InputError):
        staged = cache_folder() / f"{key}.{os.getpid()}"
        staged.write_bytes(pickle.dumps(made))
        staged.replace(staged.with_suffix(".cases"))
    return made


@cache
def _installation() -> bytes:
    return source_digest("casefile", "model", "operators")
