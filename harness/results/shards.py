"""Splits a suite into shards, and joins their runs again."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..base import InputError, listed
from ..model import Case
from .blind_spots import blind_spots
from .pictures import trim_pictures
from .run import Run
from .sensitivity import Sensitivity, sensitivity_of

_LONGEST_STRETCH = 192


def shard_of(suite: Mapping[str, Case], index: int, count: int) -> dict[str, Case]:
    """Shards take turns at stretches of the suite, which keeps sibling cases together."""
    stretch = _stretch(len(suite), count)
    numbered = enumerate(suite.items())
    return dict(item for place, item in numbered if place // stretch % count == index - 1)


def _stretch(cases: int, shards: int) -> int:
    return min(max(cases // (2 * shards), 1), _LONGEST_STRETCH)


def suite_digest(suite: Mapping[str, Case]) -> str:
    described = "\n".join(f"{case_id} {case.tolerance}" for case_id, case in suite.items())
    return hashlib.sha256(described.encode()).hexdigest()[:16]


def reasons_by_case(ruled: Mapping[str, Mapping[str, list[str]]]) -> dict[tuple[str, str], str]:
    return {
        (backend, case): reason
        for backend, by_reason in ruled.items()
        for reason, cases in by_reason.items()
        for case in cases
    }


def merged(runs: list[tuple[Path, Run]]) -> Run:
    """The run that the shards make together. Raises InputError unless they are exactly one run."""
    _check(runs)
    parts = sorted((run for _, run in runs), key=lambda run: run.shard.index if run.shard else 0)
    stretch = _stretch(sum(len(_written(run)) for run in parts), len(parts))
    places = {
        case: (run.is_explored(case), place // stretch, shard, place)
        for shard, run in enumerate(parts)
        for place, case in enumerate(run.cases)
    }
    cases = {case: fields for run in parts for case, fields in run.cases.items()}
    backends = list(parts[0].backends)
    whole = replace(
        parts[0],
        shard=None,
        seconds=max(run.seconds for run in parts),
        notes=list(dict.fromkeys(note for run in parts for note in run.notes)),
        warnings=list(dict.fromkeys(each for run in parts for each in run.warnings)),
        cases={case: cases[case] for case in sorted(cases, key=places.__getitem__)},
        results=sorted(
            (r for run in parts for r in run.results),
            key=lambda r: (backends.index(r.backend), places[r.case]),
        ),
        reductions=[each for run in parts for each in run.reductions],
        pictures=[each for run in parts for each in run.pictures],
        sensitivity=_sensitivity(parts),
    )
    trim_pictures(whole)
    whole.warnings += blind_spots(whole)
    return whole


def _sensitivity(parts: list[Run]) -> dict[str, Sensitivity]:
    """Of the backends that are green in every shard."""
    shards = [run.shard.notices for run in parts if run.shard]
    green = (name for name in shards[0] if all(name in each for each in shards))
    notices = {name: [notice for each in shards for notice in each[name]] for name in green}
    return {name: sensitivity_of(found) for name, found in notices.items() if found}


def _written(run: Run) -> list[str]:
    """The first shard also explores, which makes other cases for each backend."""
    return [case for case in run.cases if not run.is_explored(case)]


def _check(runs: list[tuple[Path, Run]]) -> None:
    first_place, first = runs[0]
    for place, run in runs:
        if run.shard is None:
            raise InputError(f"{place} is not a shard; it was run without --shard")
        expected = {(backend, case) for backend in run.backends for case in _written(run)}
        written = (result for result in run.results if not run.is_explored(result.case))
        held = Counter((result.backend, result.case) for result in written)
        if not run.complete or held != Counter(expected):
            raise InputError(f"{place} is incomplete, so the shards do not cover the suite")
        for what, value in _identity(run).items():
            if value != _identity(first)[what]:
                problem = f"are shards of different runs: their {what} differ"
                raise InputError(f"{place} and {first_place} {problem}")
    indices = Counter(run.shard.index for _, run in runs if run.shard)
    count = first.shard.count if first.shard else 0
    if repeated := [f"{index}/{count}" for index, times in indices.items() if times > 1]:
        raise InputError(f"shard {listed(repeated)} is repeated")
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in indices]:
        raise InputError(f"shard {listed(missing)} is missing")


def _identity(run: Run) -> dict[str, object]:
    return {
        "shard counts": run.shard and run.shard.count,
        "cases": run.shard and run.shard.suite,
        "seeds": run.seed,
        "backends": {name: (info.version, info.code) for name, info in run.backends.items()},
        "references": run.against,
        "kernelgate versions": run.versions.get("kernelgate"),
    }
