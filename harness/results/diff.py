"""What differs between two saved runs."""

from dataclasses import dataclass, field

from .result import Result
from .run import Run


@dataclass
class Difference:
    # The backend of the second run that stands for each of the first.
    counterparts: dict[str, str]
    statuses: list[tuple[Result, Result]] = field(default_factory=list)
    outputs: list[tuple[Result, Result]] = field(default_factory=list)
    only_first: list[Result] = field(default_factory=list)
    only_second: list[Result] = field(default_factory=list)
    same: int = 0

    def __bool__(self) -> bool:
        return bool(self.statuses or self.outputs or self.only_first or self.only_second)


def difference(first: Run, second: Run) -> Difference:
    """Backends are matched by name, unless each run has just one."""
    counterparts = {name: name for name in first.backends}
    if len(first.backends) == len(second.backends) == 1:
        counterparts = dict(zip(first.backends, second.backends, strict=True))
    found = Difference(counterparts)
    unmatched = {(result.backend, result.case): result for result in second.results}
    for before in first.results:
        after = unmatched.pop((counterparts.get(before.backend, before.backend), before.case), None)
        if after is None:
            found.only_first.append(before)
        elif (before.status, before.failure) != (after.status, after.failure):
            found.statuses.append((before, after))
        elif before.output_digest != after.output_digest and first.seed == second.seed:
            found.outputs.append((before, after))
        else:
            found.same += 1
    found.only_second = list(unmatched.values())
    return found
