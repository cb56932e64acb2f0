"""Literal data: `values`, .npy files and images."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..base import within
from ..model import Array, Given
from .document import Node
from .images import Refusal, read_image

_YAML_SPECIALS = {".nan": "nan", ".inf": "inf", "+.inf": "inf", "-.inf": "-inf"}
_NPY_START = b"\x93NUMPY"
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_TORCH_SUFFIXES = (".pt", ".pth")


def read_values(node: Node) -> Given:
    """Raises ValueError with the cause."""
    nested = _numbers(node)
    try:
        array = np.array(nested, np.float64)
    except ValueError:
        raise ValueError("the nested lists are not all of one length") from None
    if not array.size:
        raise ValueError("there are no numbers")
    return Given(array)


def _numbers(node: Node) -> Any:
    if isinstance(node.value, list):
        return [_numbers(item) for item in node.value]
    if not isinstance(node.value, str):
        raise ValueError("expected numbers, flat or nested")
    text = node.value.lower()
    try:
        return float(int(text, 16) if text.startswith("0x") else _YAML_SPECIALS.get(text, text))
    except (ValueError, OverflowError):
        raise ValueError(f"'{node.value[:40]}' on line {node.line} is not a number") from None


def read_file(written: str, folder: Path, max_bytes: int) -> Given:
    """Raises ValueError with the cause."""
    path = within(folder, written)
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    try:
        with path.open("rb") as file:
            start = file.read(len(_NPY_START))
        if start == _NPY_START:
            return Given(_read_npy(path, max_bytes), written)
        _refuse_other_data(start, path.suffix.lower())
        return Given(read_image(path, partial(_check_size, max_bytes)), written, is_image=True)
    except OSError as error:
        raise ValueError(f"cannot read {written}: {error.strerror}") from None
    except Refusal as refusal:
        raise ValueError(f"{written} {refusal}") from None


def _refuse_other_data(start: bytes, suffix: str) -> None:
    if not start:
        raise Refusal("is empty (0 bytes); save it again")
    if suffix in _TORCH_SUFFIXES:
        advice = "save the tensor with numpy.save('x.npy', tensor.numpy(force=True))"
        raise Refusal(f"is a torch file, which is a pickle and is not opened; {advice}")
    if start.startswith(_ZIP_STARTS):
        advice = "save one array with numpy.save('x.npy', numpy.load(path)[name])"
        raise Refusal(f"is an archive, as numpy.savez writes; {advice}")
    if suffix == ".npy":
        raise Refusal("is not a .npy file, since it lacks the header; write it with numpy.save")


def _read_npy(path: Path, max_bytes: int) -> Array:
    try:
        array: Array = np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception as error:
        # NumPy parses the header as Python, so a damaged one raises errors of many types.
        raise Refusal(f"is not a whole .npy file of numbers ({error})") from None
    if array.dtype.kind not in "biuf":
        raise Refusal(f"holds {array.dtype}, not real numbers; convert it with astype")
    if not array.size:
        raise Refusal(
            f"is empty (shape {list(array.shape)}); every axis needs a length of 1 or more"
        )
    _check_size(max_bytes, array.nbytes)
    return array


def _check_size(max_bytes: int, size: int) -> None:
    if size > max_bytes:
        raise Refusal(f"holds {size:,} bytes, over the limit of {max_bytes:,}; see run --max-bytes")
