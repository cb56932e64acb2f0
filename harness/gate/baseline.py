"""What a baseline records: the outcome of each case that ran, and the cause of each failure."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context
from functools import lru_cache
from math import inf, isfinite
from typing import Self

from ..results.result import Failure, Result, Status

FORMAT = 2
# Up to this many cases of one name, or of one cause, are listed by their ids.
MOST_LISTED = 8
FINGERPRINT_LENGTH = 4
FOLDED = re.compile(rf"([^/]*/#)((?:[\w-]{{{FINGERPRINT_LENGTH}}})+)", re.ASCII)

# A float error may grow by this much before it is `worse`, so that last-bit noise stays green.
_HEADROOM = 1.05
_TWO_DIGITS_UP = Context(prec=2, rounding=ROUND_CEILING)

# A backend, and a case's id or its folded form.
Key = tuple[str, str]


@dataclass(frozen=True)
class Outcome:
    status: str
    failure: str | None = None
    ceiling: float = inf
    cause: str | None = field(default=None, compare=False)

    @classmethod
    def of(cls, result: Result, *, integer: bool) -> Self:
        error = result.max_error
        if result.failure != Failure.VALUES or error is None or not isfinite(error):
            return cls(result.status, result.failure)
        ceiling = error if integer else float(_TWO_DIGITS_UP.create_decimal(error * _HEADROOM))
        return cls(result.status, result.failure, ceiling)

    def covers(self, result: Result) -> bool:
        # A saved run writes an infinite error as null.
        error = inf if result.max_error is None else result.max_error
        same_kind = (self.status, self.failure) == (result.status, result.failure)
        return same_kind and error <= self.ceiling

    @property
    def kind(self) -> str:
        return " ".join(filter(None, [self.status, self.failure]))

    def __str__(self) -> str:
        has_ceiling = self.failure == Failure.VALUES or isfinite(self.ceiling)
        return f"{self.kind} {self.ceiling:g}" if has_ceiling else self.kind


PASSED = Outcome(Status.PASS)
# The case must run, and the known-deviation rules judge it. For outcomes that vary by processor.
RULED = Outcome("ruled")


def name_of(case: str) -> str:
    return case.partition("/")[0]


@lru_cache(maxsize=1 << 15)
def folded(case_id: str) -> str:
    """The case's name and a fingerprint of its id, such as `sizes/#Ab3x`."""
    digest = hashlib.sha256(case_id.encode(errors="backslashreplace")).digest()
    return f"{name_of(case_id)}/#{base64.urlsafe_b64encode(digest)[:FINGERPRINT_LENGTH].decode()}"


@dataclass
class Baseline:
    entries: dict[Key, Outcome] = field(default_factory=dict)
    # The case files that it was made from, relative to its own folder.
    sources: list[str] = field(default_factory=list)
    # The ids behind folded entries, where they are known.
    ids: dict[Key, str] = field(default_factory=dict, compare=False)
    format: int = FORMAT

    def key(self, backend: str, case_id: str) -> Key:
        """Where the case is recorded, or would be."""
        if not self.entries or (backend, case_id) in self.entries:
            return backend, case_id
        short = backend, folded(case_id)
        return short if short in self.entries else (backend, case_id)

    def get(self, backend: str, case_id: str) -> Outcome | None:
        return self.entries.get(self.key(backend, case_id))

    def id_of(self, key: Key) -> str:
        return self.ids.get(key, key[1])

    def learn_ids(self, met: Iterable[Key]) -> None:
        """Note the ids of folded entries. One that two cases answer to is unfolded for both."""
        claims: dict[Key, list[Key]] = {}
        for full in met:
            if (key := self.key(*full)) != full:
                claims.setdefault(key, []).append(full)
        for key, claimants in claims.items():
            if len(claimants) == 1:
                self.ids[key] = claimants[0][1]
            else:
                self.entries |= dict.fromkeys(claimants, self.entries.pop(key))

    def fold(self, met: Collection[Key]) -> None:
        """Sum up the names that have many ids. `met` is all that a run met, recorded or not.

        A few new cases keep their ids, so that a review shows them and two branches merge. So do
        explored ones: a search makes so many new ids that some would match by chance.
        """
        listed = [key for key in met if key in self.entries]
        sizes = Counter((backend, name_of(case)) for backend, case in listed)
        sharers = Counter((backend, folded(case)) for backend, case in met)
        for backend, case in listed:
            short = backend, folded(case)
            is_unique = sharers[short] == 1 and short not in self.entries
            if is_unique and sizes[backend, name_of(case)] > MOST_LISTED:
                self.entries[short], self.ids[short] = self.entries.pop((backend, case)), case
