"""Reads compiler flags: what @files hold, and which files the flags name."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from ..base import InputError

SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_TARGET_PAIRS = ("-target", "--sysroot", "-isysroot", "-B", "-mllvm")
_TARGET_FLAG = re.compile(r"-m|-B|--(target|sysroot|gcc-toolchain)=")


def expanded(flags: Iterable[str], folder: Path, opened: Sequence[Path] = ()) -> Iterator[str]:
    """Each @file gives way to its words. As in gcc, one that is no file stays as it is."""
    for flag in flags:
        file = folder / flag[1:]
        if not flag.startswith("@") or not is_readable(file):
            yield flag
            continue
        if file in opened:
            raise InputError(f"the flags file {file} includes itself")
        try:
            words = shlex.split(os.fsdecode(file.read_bytes()))
        except ValueError as error:
            raise InputError(f"the flags file {file} is malformed: {str(error).lower()}") from None
        yield from expanded(words, folder, [*opened, file])


def named_files(words: Iterable[str], folder: Path) -> set[Path]:
    """The files that are named alone, or inside a flag such as -Wl,a.o or -specs=file."""
    pieces = {piece for word in words for piece in (word, *re.split("[,=@]", word))}
    named = (located(folder, piece) for piece in pieces if not piece.startswith("-"))
    return set(filter(is_readable, named))


def named_libraries(flags: Sequence[str], folder: Path) -> set[Path]:
    """What each -l finds in the folders that -L names."""
    searched = [located(folder, each) for each in _values("-L", flags)]
    found = set()
    for name in _values("-l", flags):
        files = [name[1:]] if name.startswith(":") else [f"lib{name}.so", f"lib{name}.a"]
        for place in searched:
            if here := {place / file for file in files if is_readable(place / file)}:
                found |= here
                break
    return found


def _values(option: str, flags: Sequence[str]) -> Iterator[str]:
    for flag, following in zip(flags, [*flags[1:], ""], strict=False):
        if flag.startswith(option):
            yield flag.removeprefix(option) or following


def located(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder.absolute() / name))


def is_readable(path: Path) -> bool:
    # Asked first, because is_file raises for a long word that was never meant as a path.
    return os.access(path, os.R_OK) and path.is_file()


def target_flags(flags: Sequence[str]) -> Iterator[str]:
    """Those that choose the processor and its system, which every object must share."""
    for before, flag in pairwise(["", *flags]):
        if before in _TARGET_PAIRS or flag in _TARGET_PAIRS or _TARGET_FLAG.match(flag):
            yield flag
