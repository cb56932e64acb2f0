"""Finds case files and loads them into one suite with unique ids."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

from ..base import InputError, Problems, printable, suggest
from ..model import Array, Case, Fields, Given
from ..results.run import EXPLORE, EXPLORE_NAME
from .blocks import Sweep
from .cache import cached
from .document import Node, parse_document, read_document
from .expand import Located, expand, planned_rows
from .models.sources import Dims, is_model, models_in
from .parser import MAX_CASES, Parser
from .writer import yaml_text

BUILTIN = "builtin:"
DEFAULT_SUITE = "builtin:core"
DEFAULT_MAX_BYTES = 2 << 30
SUFFIXES = (".yaml", ".yml")
CONFIG_NAMES = ("kernelgate.yaml", "kernelgate.yml")

# Cases by id, in the order in which they run.
Suite: TypeAlias = dict[str, Case]


def load_suite(
    sources: Iterable[str | Path],
    max_bytes: int = DEFAULT_MAX_BYTES,
    dims: Dims | None = None,
    warn: Callable[[str], None] = warnings.warn,
) -> Suite:
    """Load files, models, folders and `builtin:NAME`. One InputError lists all their problems.

    `warn` is told of each node of a model that is left out.
    """
    found: dict[str, Located] = {}
    errors = []
    paths = dict.fromkeys(path for source in sources for path in case_files(source))
    models = [path for path in paths if is_model(path) or path.is_dir()]
    for path in (path for path in paths if path not in models):
        problems = Problems(printable(str(path)))
        read = partial(_read_cases, path, problems, max_bytes, MAX_CASES - len(found))
        is_bundled = path.is_relative_to(_bundled_folder()) and max_bytes == DEFAULT_MAX_BYTES
        try:
            _merge(cached(path, read) if is_bundled else read(), found, problems)
        except InputError as error:
            errors.append(str(error))
    if errors:
        raise InputError("\n".join(errors))
    suite = {case_id: located.case for case_id, located in found.items()}
    return joined(suite, _model_suite(models, dims or {}, max_bytes, warn)) if models else suite


def _model_suite(
    paths: Sequence[Path], dims: Dims, max_bytes: int, warn: Callable[[str], None]
) -> Suite:
    if not find_spec("onnx"):
        remedy = "install kernelgate's `onnx` extra, or `pip install onnx`"
        raise InputError(f"{paths[0]}: reading a model needs the onnx package; {remedy}")
    from .models.reader import read_models

    return {case.make_id(): case for case in read_models(paths, dims, max_bytes, warn)}


def without_explore(sources: Iterable[str]) -> list[str]:
    return [source for source in sources if source.lower() != EXPLORE]


def suite_of_mappings(cases: Sequence[Fields]) -> Suite:
    """Load cases that were written in Python. Files are relative to the working folder."""
    problems = Problems(None)
    root = parse_document(yaml_text({"cases": cases}).encode(), problems)
    found = _expanded(root, Path("case"), problems, DEFAULT_MAX_BYTES, MAX_CASES)
    return {case_id: located.case for case_id, located in found.items()}


def case_of_arrays(fields: Fields, arrays: Mapping[str, Array]) -> Case:
    """One case, whose operands hold these arrays."""
    problems = Problems(None)
    root = parse_document(yaml_text([fields]).encode(), problems)
    defaults, [block] = Parser(problems, Path(), DEFAULT_MAX_BYTES).file(root)
    block.fields |= {f"{name}.values": Sweep([Given(array)], 1) for name, array in arrays.items()}
    planned = planned_rows(defaults, [block], "case", problems, MAX_CASES)
    rows = [row for _, some in planned for row in some]
    cases = [each.case for each in expand(block, rows, defaults, problems, sys.maxsize)]
    problems.raise_if_any()
    if len(cases) != 1:
        raise InputError(f"the fields sweep over {len(cases)} cases, where one is needed")
    return cases[0]


def _read_cases(path: Path, problems: Problems, max_bytes: int, room: int) -> dict[str, Located]:
    return _expanded(read_document(path, problems), path, problems, max_bytes, room)


def _expanded(
    root: Node, path: Path, problems: Problems, max_bytes: int, room: int
) -> dict[str, Located]:
    defaults, blocks = Parser(problems, path.parent, max_bytes).file(root)
    found: dict[str, Located] = {}
    for block, rows in planned_rows(defaults, blocks, printable(path.stem), problems, room):
        for located in expand(block, rows, defaults, problems, max_bytes):
            _add(located.case.make_id(), located, found, problems)
    problems.raise_if_any()
    return found


def _merge(cases: dict[str, Located], found: dict[str, Located], problems: Problems) -> None:
    for case_id, located in cases.items():
        _add(case_id, located, found, problems)
    problems.raise_if_any()


def _add(case_id: str, located: Located, found: dict[str, Located], problems: Problems) -> None:
    first = found.setdefault(case_id, located)
    if first is not located and first.case != located.case:
        clash = f"a different case at {first.source}:{first.line} has the same id, {case_id}"
        problems.add(located.line, f"{clash}; rename one", topic="id")


def _bundled_folder() -> Path:
    return Path(str(resources.files("kernelgate.cases")))


def builtin_suites() -> dict[str, Path]:
    entries = (path for path in sorted(_bundled_folder().iterdir()) if path.name[0] != "_")
    return {path.stem: path for path in entries}


def case_files(source: str | Path) -> Iterator[Path]:
    if str(source).startswith(BUILTIN):
        name, suites = str(source).removeprefix(BUILTIN), builtin_suites()
        if name.lower() == EXPLORE_NAME:
            raise InputError(
                f"{source} is made for each backend as it runs, so only `run` takes it"
            )
        if name.lower() not in suites:
            hint = suggest(name, [*suites, EXPLORE_NAME])
            raise InputError(f"there is no suite {source}; {hint}")
        source = suites[name.lower()]
    path = Path(source)
    if not path.exists():
        hint = f"; did you mean {BUILTIN}{source}?" if str(source) in builtin_suites() else ""
        raise InputError(f"{source}: no such file or folder{hint}")
    if not path.is_dir():
        yield path
        return
    files = [file for file in sorted(path.rglob("*")) if is_case_file(file.relative_to(path))]
    # Beside case files, a model is only something that they may be about.
    if not (files := files or models_in(path)):
        raise InputError(
            f"{source}: this folder has no {' or '.join(SUFFIXES)} case files or models"
        )
    yield from files


def is_case_file(path: Path) -> bool:
    hidden = any(part.startswith(".") for part in path.parts)
    return path.suffix.lower() in SUFFIXES and path.name not in CONFIG_NAMES and not hidden


def joined(first: Suite, second: Suite) -> Suite:
    for case_id in sorted(first.keys() & second.keys()):
        if first[case_id] != second[case_id]:
            raise InputError(f"two different cases have the same id, {case_id}; rename one")
    return first | second


def idle_keywords(suite: Suite, texts: Sequence[str]) -> list[str]:
    """A warning for each -k that selects nothing."""
    idle = (text for text in texts if not any(_matching(suite, text)))
    return [f"-k {text} selects no case" for text in idle]


def _matching(suite: Suite, text: str) -> Iterable[str]:
    if text in suite:
        return [text]
    part = text.lower()
    return (
        key
        for key, case in suite.items()
        if part in key.lower() or (case.tags and part in map(str.lower, case.tags))
    )


def select(suite: Suite, texts: Sequence[str]) -> Suite:
    """Keep the cases with a tag, or a part of the id, in `texts`. A whole id picks only itself."""
    if not texts:
        return suite
    wanted = {case_id for text in texts for case_id in _matching(suite, text)}
    chosen = {case_id: case for case_id, case in suite.items() if case_id in wanted}
    if not chosen:
        raise InputError(f"-k {' '.join(texts)} selects none of the {len(suite):,} cases")
    return chosen
