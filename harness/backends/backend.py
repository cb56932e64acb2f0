"""A backend as the runner sees it: a program, and all that is declared about it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from ..model.case import Case
from ..model.rules import Precision
from .compiler import Build
from .config import Entry, KnownRule
from .program import Description, Program


@dataclass
class Backend:
    name: str
    # What follows -b to get this backend again.
    argument: str
    program: Program
    entry: Entry
    python: str
    # The files that it was made from, and their build if they are sources.
    files: Sequence[Path] = ()
    build: Build | None = None
    # Known once the program has been loaded.
    description: Description = field(default_factory=Description)

    def code_digest(self) -> str | None:
        code = b"".join(file.read_bytes() for file in self.files)
        return hashlib.sha256(code).hexdigest()[:16] if self.files else None

    def why_unsupported(self, case: Case, traits: dict[str, Any]) -> str | None:
        """Of several alternatives, the nearest one explains."""
        if self.entry.supports is None:
            return None
        objections = min((each.objections(case, traits) for each in self.entry.supports), key=len)
        return f"its `supports` leaves out {objections[0]}" if objections else None

    def precision(self, case: Case, traits: dict[str, Any]) -> Precision:
        declared = Precision()
        for rule in self.entry.precision:
            if rule.when is None or any(each.matches(case, traits) for each in rule.when):
                declared |= Precision(rule.extra_roundings, rule.arithmetic is not None)
        return declared

    def active_rules(self) -> list[KnownRule]:
        """The known deviations of the version and the build that was loaded."""
        return [
            rule
            for rule in self.entry.known
            if set(rule.features) <= set(self.description.features)
            and self._has_version(rule.versions)
        ]

    def _has_version(self, versions: str | None) -> bool:
        if versions is None:
            return True
        try:
            return SpecifierSet(versions).contains(
                Version(self.description.version or "").base_version
            )
        except InvalidVersion:
            return False
