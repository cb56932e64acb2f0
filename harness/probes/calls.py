"""One way to resize on one backend, and how a user names it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..base import InputError

# A name or a number, which may be the value of a keyword.
_ARGUMENT = re.compile(r"""(?:(\w+)\s*=\s*)?['"]?(-?\d[\d.]*|[A-Za-z][\w.-]*)""")
_SIZE_KEYWORDS = ("size", "dsize")


@dataclass(frozen=True)
class Call:
    backend: str
    setting: str
    # The library call, as its adapter shows it.
    text: str | None = field(default=None, compare=False)


def call_named(wanted: str, calls: Sequence[Call]) -> Call:
    """The plainest of one backend's calls that has all the wanted words.

    The library's own words come first, since its `nearest` need not be kernelgate's.
    """
    words = _words(wanted)
    fitting = [call for call in calls if words <= _words(call.text or "")] or [
        call for call in calls if words <= _words(call.text or "") | _words(call.setting)
    ]
    for call in fitting:
        if words and all(_words(call.setting) <= _words(other.setting) for other in fitting):
            return call
    problem = "fits several settings" if fitting else "is no setting that ran"
    named = (filter(None, (call.setting, call.text)) for call in fitting or calls)
    choices = [f"  {': '.join(parts)}" for parts in named]
    heading = f"'{wanted}' {problem} on {calls[0].backend}. Give words from one of these:"
    raise InputError("\n".join([heading, *choices]))


def _words(text: str) -> set[str]:
    """`bilinear antialias` and `f(x, mode='bilinear', antialias=True)` have the same words."""
    words = set()
    for keyword, value in _ARGUMENT.findall(text):
        name = value.rpartition(".")[2] if value[0].isalpha() else value
        is_operand = "(" in text and not keyword and not (name.isupper() and len(name) > 1)
        if is_operand or keyword in _SIZE_KEYWORDS or name.lower() in ("false", "0", "none"):
            continue
        is_flag = keyword and name.lower() in ("true", "1")
        words.add((keyword if is_flag else name).lower().removeprefix("inter_"))
    return words
