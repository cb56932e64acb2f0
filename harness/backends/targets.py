"""The compilers and the runner of a kernel for another processor or another machine."""

import re
import shlex
import shutil
import sys
from pathlib import Path

from ..base import Absent, InputError, within
from ..config.entry import Entry
from ..kernels.program import Runner

_DRIVERS = (("gcc", "g++"), ("clang", "clang++"), ("cc", "c++"))
# Where the program goes for a runner that is known to lead to another machine.
_REMOTE_DIRS = {"ssh": "/tmp", "adb": "/data/local/tmp"}
_PACKAGES = {"qemu": "qemu-user", "ssh": "openssh-client", "adb": "adb"}
_ELF_START, _ELF_MACHINE = b"\x7fELF", slice(18, 20)


def compiler_variables(entry: Entry, folder: Path) -> dict[str, str]:
    """CC and CXX. `cc` may name either, and the other is its sibling."""
    if not entry.cc:
        return {}
    program, *arguments = entry.cc
    siblings = [_located(program, folder)] * 2
    for pair in _DRIVERS:
        either = "|".join(map(re.escape, reversed(pair)))
        if match := re.fullmatch(rf"(.*[-/]|)(?:{either})(-[\w.]+|)", siblings[0]):
            siblings = [match[1] + name + match[2] for name in pair]
            break
    return {
        variable: shlex.join([each, *arguments])
        for variable, each in zip(("CC", "CXX"), siblings, strict=True)
    }


def runner_of(entry: Entry, folder: Path) -> Runner | None:
    if not entry.runner:
        return None
    program, *arguments = entry.runner
    name = Path(program).name
    if not shutil.which(_located(program, folder), path=entry.env.get("PATH")):
        package = _PACKAGES.get(name.partition("-")[0])
        remedy = f"; on Debian or Ubuntu, install {package}" if package else ""
        raise Absent(f"its runner {program} was not found{remedy}")
    command = _located(program, folder), *arguments
    return Runner(command, str(folder.absolute()), entry.remote_dir or _REMOTE_DIRS.get(name))


def refuse_foreign(library: Path) -> None:
    """The loader would only say that there is no such file."""
    with library.open("rb") as theirs, Path(sys.executable).open("rb") as ours:
        headers = [file.read(_ELF_MACHINE.stop) for file in (theirs, ours)]
    are_elf = all(each.startswith(_ELF_START) for each in headers)
    if are_elf and headers[0][_ELF_MACHINE] != headers[1][_ELF_MACHINE]:
        remedy = "give it a `runner`, such as [qemu-aarch64, -L, /usr/aarch64-linux-gnu]"
        raise InputError(f"the kernel is built for another processor; {remedy}")


def _located(program: str, folder: Path) -> str:
    return str(within(folder, program).absolute()) if "/" in program else program
