"""The config entry that describes a backend as it was found to be."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..backends.backend import Backend
from ..config.selector import UNCONDITIONAL
from ..model import EXACT, Fields, Precision
from ..operators import OPERATORS
from .identifier import Identity
from .prober import CONVENTIONS

# An operator, a mode and a dtype.
Kind = tuple[str, str, str]


def entry_for(backend: Backend, found: Sequence[Identity]) -> dict[str, Any]:
    measured: dict[Kind, Precision] = {
        (each.request["op"], each.request["mode"], dtype): arithmetic.precision
        for each in found
        if _keeps_its_mode(each)
        for dtype, arithmetic in each.arithmetic.items()
    }
    entry = {"precision": precision_rules(measured)}
    if any(_corrections(each) or not _keeps_its_mode(each) for each in found):
        entry["supports"] = _joined(_supports(backend, found), "mode")
    return {key: value for key, value in entry.items() if value}


def precision_rules(measured: Mapping[Kind, Precision]) -> list[Fields]:
    """As few as say exactly this."""
    rules = (
        {"op": op, "mode": mode, "dtype": dtype, "precision": precision}
        for (op, mode, dtype), precision in measured.items()
        if precision != EXACT
    )
    return [
        {"when": {key: rule[key] for key in ("op", "mode", "dtype")}, **rule["precision"].stated()}
        for rule in _joined(_joined(rules, "dtype"), "mode")
    ]


def _keeps_its_mode(found: Identity) -> bool:
    return not found.model or found.model.settings["mode"] == found.request["mode"]


def _corrections(found: Identity) -> Fields:
    """The model's conventions, unless they are those that were asked for."""
    operator = OPERATORS[found.request["op"]]
    asked, settings = operator.completed(found.request), found.model.settings if found.model else {}
    own = {key: settings[key] for key in CONVENTIONS if key in settings}
    if all(value == asked[key] for key, value in own.items()):
        return {}
    plain = operator.completed({"mode": asked["mode"]})
    follows_others = {key for key, each in operator.settings().items() if each.default_for}
    return {k: v for k, v in own.items() if k in follows_others or not v == asked[k] == plain[k]}


def _supports(backend: Backend, found: Sequence[Identity]) -> Iterator[Fields]:
    """Each alternative that was written, by mode, and with that mode's own conventions."""
    probed = {each.request["op"] for each in found}
    for selector in backend.entry.supports or UNCONDITIONAL:
        for each in filter(_keeps_its_mode, found):
            op, mode = each.request["op"], each.request["mode"]
            if selector.accepts("op", op) and selector.accepts("mode", mode):
                written = selector.written(but=("op", "mode"))
                had = written if backend.entry.supports else _any_argument(op)
                yield {"op": op, "mode": mode, **had, **_corrections(each)}
        named = selector.accepted.get("op") or backend.description.operators
        if others := [op for op in named if op not in probed]:
            yield {"op": others} | selector.written(but=("op",))


def _any_argument(op: str) -> Fields:
    return {key: "any" for key, each in OPERATORS[op].settings().items() if each.is_argument}


def _joined(mappings: Iterable[Fields], key: str) -> list[Fields]:
    """Mappings that differ only in one key become one, with a list there."""
    joined: list[dict[str, Any]] = []
    for mapping in mappings:
        for earlier in joined:
            if key in mapping and {**mapping, key: None} == earlier | {key: None}:
                before = earlier[key] if isinstance(earlier[key], list) else [earlier[key]]
                earlier[key] = [*before, mapping[key]]
                break
        else:
            joined.append(dict(mapping))
    return list(joined)
