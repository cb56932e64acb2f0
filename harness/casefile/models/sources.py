"""Tells models and ONNX test folders from other sources of cases."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

# By name: the length of a dynamic dimension, or the shape of one of a model's inputs.
Dims: TypeAlias = Mapping[str, tuple[int, ...]]


def lengths_in(written: str | list[str]) -> tuple[int, ...]:
    """As 224, 1x3x224x224 or a list."""
    text = written if isinstance(written, str) else "x".join(map(str, written))
    parts = re.split(r"\s*[x,]\s*", text.strip())
    if not all(re.fullmatch(r"[1-9]\d{0,9}", part) for part in parts):
        raise ValueError(f"'{text}' is not a length, or a shape such as 1x3x224x224")
    return tuple(map(int, parts))


def is_model(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def data_sets(folder: Path) -> list[Path]:
    """The stored inputs and outputs of a test folder."""
    return sorted(folder.glob("test_data_set_*")) if (folder / "model.onnx").is_file() else []


def models_in(folder: Path) -> list[Path]:
    """Each model under a folder. One with stored data is given as its test folder."""
    files = (file for file in sorted(folder.rglob("*")) if is_model(file) and file.is_file())
    shown = (f for f in files if not any(p.startswith(".") for p in f.relative_to(folder).parts))
    return [f.parent if f.name == "model.onnx" and data_sets(f.parent) else f for f in shown]
