"""Looks through a project for what kernelgate could check. Nothing of it is run."""

import ast
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from ..backends.compiler import LANGUAGES
from ..backends.likes import like_of_function
from ..casefile.models.sources import is_model
from ..operators import FUNCTIONS

KINDS = ("c", "python", "torch", "onnx")
_MOST_FILES = 5000
_NOT_OWN = ("node_modules", "site-packages", "build", "dist", "tests", "third_party", "kernelgate")


@dataclass
class Survey:
    # By kind, the config's entry for each kernel that needs no glue.
    backends: dict[str, dict[str, Any]] = field(default_factory=lambda: {k: {} for k in KINDS})
    models: list[str] = field(default_factory=list)
    has_c: bool = False
    # What its Python files import, if it has any.
    imports: set[str] | None = None

    @property
    def kinds(self) -> list[str]:
        """Those that it has a kernel or a model of, or else the one that it is written in."""
        found = {"c": self.has_c, "onnx": self.models}
        if kinds := [kind for kind in KINDS if found.get(kind) or self.backends[kind]]:
            return kinds
        if self.imports is None:
            return []
        return ["torch" if self.imports & {"torch", "triton"} else "python"]


def survey(folder: Path) -> Survey:
    found = Survey()
    for path in islice(_own_files(folder), _MOST_FILES):
        written = path.relative_to(folder).as_posix()
        found.has_c |= path.suffix.lower() in LANGUAGES
        if is_model(path):
            found.models.append(written)
        elif path.suffix == ".py":
            with suppress(OSError, SyntaxError, ValueError, RecursionError):
                _note_module(found, ast.parse(path.read_bytes()), written)
    return found


def _own_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        is_environment = "pyvenv.cfg" in files or "conda-meta" in folders
        kept = (name for name in folders if name not in _NOT_OWN and not name.startswith("."))
        folders[:] = [] if is_environment else sorted(kept)
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("test_"))


def _note_module(found: Survey, module: ast.Module, written: str) -> None:
    imports = set(_imports(module))
    found.imports = imports | (found.imports or set())
    for name, parameters in _callables(module):
        like = like_of_function(name, parameters, is_torch=bool(imports & {"torch", "triton"}))
        if name in FUNCTIONS and parameters[-1:] == ["params"]:
            found.backends["python"][Path(written).stem] = {"use": written}
        elif like:
            entry: dict[str, Any] = {"use": f"{written}:{name}", "like": like.name}
            entry |= {"env": {"TRITON_INTERPRET": "1"}} if "triton" in imports else {}
            own = found.backends["torch" if like.library == "torch" else "python"]
            own[f"{Path(written).stem}.{name}" if name in own else name] = entry


def _imports(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def _callables(module: ast.Module) -> Iterator[tuple[str, list[str]]]:
    """Its functions but for Triton's own, and its autograd Functions, with their parameters."""
    for node in module.body:
        if isinstance(node, ast.FunctionDef):
            if not any(re.search(r"\bjit\b", ast.unparse(each)) for each in node.decorator_list):
                yield node.name, [each.arg for each in node.args.args]
        elif isinstance(node, ast.ClassDef) and "Function" in "".join(map(ast.unparse, node.bases)):
            for each in node.body:
                if isinstance(each, ast.FunctionDef) and each.name == "forward":
                    yield node.name, [one.arg for one in each.args.args if one.arg != "ctx"]
