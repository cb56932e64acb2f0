"""Calls a function that has a library's signature, or as much of it as its author needed."""

import inspect
from collections.abc import Callable
from typing import Any

from kernelgate import Unsupported


class Borrower:
    """A case that needs an argument which the function lacks is declined."""

    def __init__(self, function: Callable[..., Any], signature: inspect.Signature | None) -> None:
        self._function, self._signature = function, signature

    def __call__(self, *required: Any, **named: Any) -> Any:
        try:
            return self._function(*required, **named)
        except NotImplementedError as error:
            raise Unsupported(str(error) or "it raises NotImplementedError") from None

    def trailing(self, required: list[Any], optional: list[Any], what: str) -> list[Any]:
        """Arguments by position, of which the last few may be missing from the function."""
        whole = [*required, *optional]
        if self._takes(*whole) or not self._takes(*required):  # the call then says what is wrong
            return whole
        if any(each is not None for each in optional):
            raise Unsupported(f"it takes no {what}")
        return required

    def keywords(self, first: list[Any], named: dict[str, Any], defaults: dict[str, Any]) -> Any:
        """Those of the named arguments that it takes. The others must be at their default."""
        lacking = {key for key in named if not self.has(*first, **{key: None})}
        for key in sorted(lacking):
            if key not in defaults or named[key] != defaults[key]:
                raise Unsupported(f"it takes no {key}")
        return {key: value for key, value in named.items() if key not in lacking}

    def has(self, *arguments: Any, **named: Any) -> bool:
        return self._binds("bind_partial", arguments, named)

    def _takes(self, *arguments: Any) -> bool:
        return self._binds("bind", arguments, {})

    def _binds(self, method: str, arguments: tuple[Any, ...], named: dict[str, Any]) -> bool:
        try:
            return not self._signature or bool(
                getattr(self._signature, method)(*arguments, **named)
            )
        except TypeError:
            return False


def signature_of(function: Callable[..., Any]) -> inspect.Signature | None:
    """None for one that is compiled, and does not say."""
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        return None
