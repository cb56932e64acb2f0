"""A backend as the runner sees it: a program, and all that is declared about it."""

import importlib.util
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from ..config.entry import Entry
from ..config.known import KnownRule
from ..config.precision import PrecisionRule
from ..config.selector import UNCONDITIONAL, Selector
from ..config.sieve import Sieve
from ..kernels.program import Description, Program
from ..model import EXACT, Case, Precision, Role, Traits, id_text
from ..operators import OPERATORS
from ..results.result import Result, Status
from .compiler import Build
from .digest import portable_digest
from .scripts import helpers_of

# Keys that say where the code is and how a machine runs it. Every other key can change a verdict.
_NOT_JUDGED = ("use", "sources", "python", "jobs", "optional")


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
    # Variables of this process that its hosts must not inherit.
    withheld: Collection[str] = ()

    @property
    def is_users(self) -> bool:
        """Whether it is a kernel of the user's own, and no adapter or in-house kernel."""
        bundled = Path(str(resources.files("kernelgate.adapters")))
        is_own = any(not file.is_relative_to(bundled) for file in self.files)
        return is_own or bool(self.program.borrowed)

    @property
    def claims(self) -> Sequence[Selector]:
        """Its `supports`, unless that came with an adapter or a `like`, which decline in code."""
        is_adapters = self.entry.inherits_supports and not self.is_users
        return () if is_adapters or self.program.borrowed else self.entry.supports or ()

    def own_files(self) -> list[Path]:
        """The files that it was made from, and the headers or modules that those lead to."""
        if self.build:
            return self.build.own_files()
        helpers = helpers_of(Path(self.program.script)) if self.program.script else []
        return [file.absolute() for file in (*self.files, *helpers)]

    def code_digest(self) -> str:
        """Equal for two backends that judge the same code in the same way, on any machine."""
        declared = {key: value for key, value in self.entry if key not in _NOT_JUDGED}
        # Shards on one machine take a GPU each.
        declared["env"] = {k: v for k, v in self.entry.env.items() if k != "CUDA_VISIBLE_DEVICES"}
        declared["symbols"] = sorted(self.program.microkernels.values())
        files = self.own_files()
        if self.build:
            declared["cflags"] = self.build.expanded(self.build.cflags)
            declared["ldflags"] = self.build.expanded(self.build.ldflags)
            files += self.build.linked_files()
        adapter = importlib.util.find_spec(self.program.module) if self.program.module else None
        if adapter and adapter.origin and Path(adapter.origin).is_file():
            files.append(Path(adapter.origin))
        return portable_digest(self.files, files, declared)

    def declined(self, traits: Traits) -> Result | None:
        """The result of a case that it is not for. The nearest `supports` explains."""
        supports = self.entry.supports
        alternatives = supports or UNCONDITIONAL
        refusals = [each.left_out(traits, declared=bool(supports)) for each in alternatives]
        keys, op = min(refusals, key=len), traits.case.op
        defined = self.description.operators
        if "op" not in keys and defined and traits.case.is_function and op not in defined:
            lacks = f"kg_{op}" if self.program.library else f"{op} function"
            return Result(status=Status.UNSUPPORTED, reason=f"it has no {lacks}")
        if not keys:
            return None
        lacks = "its `supports` leaves out"
        reason, symptom = (
            f"{lacks} {keys[0]}: {id_text(traits[keys[0]])}",
            f"{lacks} their {keys[0]}",
        )
        return Result(status=Status.UNSUPPORTED, reason=reason, symptom=symptom)

    def unnamed_arguments(self) -> list[str]:
        """Settings that nearly every kernel of its operators takes, but that `supports` lacks."""
        named = {key for each in self.claims for key in each.accepted}
        ops = (op for each in self.claims for op in each.accepted.get("op") or ())
        settings = {key: each for op in ops for key, each in OPERATORS[op].settings().items()}
        return [key for key, each in settings.items() if each.is_argument and key not in named]

    def suited(self, case: Case) -> Case | None:
        """The case with this backend's own value for a setting that it leaves open."""
        if any(tensor.values for tensor in case.tensors(Role.OUTPUT).values()):
            return None
        left_open = case.effective_settings().keys() - case.changed_settings() - {*case.insisted}
        keys = [key for key in left_open if case.settings()[key].follows_backend]
        for selector in self.entry.supports or ():
            own = {key: values[0] for key in keys if (values := selector.accepted.get(key))}
            if own and not self.declined(Traits(other := case.but(**own))):
                return other
        return None

    def precision(self, traits: Traits) -> Precision:
        declared = EXACT
        for rule in self._precision_rules.matching(traits):
            declared |= rule.precision
        return declared

    @cached_property
    def _precision_rules(self) -> Sieve[PrecisionRule]:
        return Sieve(self.entry.precision)

    def active_rules(self) -> list[KnownRule]:
        """The known deviations of the version and the build that was loaded."""
        features = set(self.description.features)
        of_this_build = (rule for rule in self.entry.known if set(rule.features) <= features)
        return [rule for rule in of_this_build if self._has_version(rule.versions)]

    def _has_version(self, versions: str | None) -> bool:
        if versions is None:
            return True
        try:
            return Version(self.description.version or "").base_version in SpecifierSet(versions)
        except InvalidVersion:
            return False
