"""Finds and runs the compilers."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base import Absent, InputError


@dataclass(frozen=True)
class Language:
    name: str
    variable: str
    programs: tuple[str, ...]
    flags: tuple[str, ...]
    remedy: str


C = Language("C", "CC", ("cc", "gcc", "clang"), ("-fPIC", "-pthread"), "install gcc or clang")
CPP = Language("C++", "CXX", ("c++", "g++", "clang++"), C.flags, "install g++ or clang")
CUDA = Language("CUDA", "NVCC", ("nvcc",), ("-Xcompiler", "-fPIC"), "install the CUDA toolkit")


@dataclass(frozen=True)
class Toolchain:
    folder: Path
    env: Mapping[str, str]

    def program(self, language: Language) -> list[str]:
        """The compiler, with any arguments that its variable gives it."""
        chosen = shlex.split(self.env.get(language.variable, ""))
        for program in chosen[:1] or language.programs:
            if found := self.which(program):
                return [found, *chosen[1:]]
        if chosen:
            problem = f"{language.variable} names the compiler {chosen[0]}, which was not found"
            raise Absent(problem + _cross_remedy(chosen[0]))
        remedy = f"{language.remedy}, or set {language.variable}"
        raise Absent(f"no {language.name} compiler was found; {remedy}")

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.env.get("PATH"))

    def run(self, command: Sequence[str], failure: str) -> None:
        done = self._call(command)
        if done.returncode:
            raise InputError(f"{failure}:\n{done.stdout.rstrip()}")

    def ask(self, command: Sequence[str]) -> str | None:
        """What a command prints, or None if it fails."""
        done = self._call(command)
        return None if done.returncode else done.stdout

    def _call(self, command: Sequence[str]) -> "subprocess.CompletedProcess[str]":
        try:
            return subprocess.run(
                command,
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                check=False,
            )
        except OSError as error:
            return subprocess.CompletedProcess(command, 127, f"{command[0]}: {error.strerror}")


def _cross_remedy(compiler: str) -> str:
    if not (match := re.fullmatch(r"(\w+-linux-\w+)-(gcc|g\+\+)(-\d+|)", compiler)):
        return ""
    triple = match[1].replace("_", "-")
    return f"; on Debian or Ubuntu, install {match[2]}{match[3]}-{triple} with what it recommends"
