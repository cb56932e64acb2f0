"""Turns a live function into a .py kernel, which a worker can load."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cloudpickle

from ..errors import InputError
from ..model.words import Op


def script_for(function: Callable[..., Any], op: str | None) -> str:
    """The source of a .py kernel that holds a live function, with its closure and its module."""
    operator = _operator(function, op)
    module = sys.modules.get(getattr(function, "__module__", ""))
    # A worker may not be able to import a test module, but can import what is installed.
    local = (
        [module]
        if module and "site-packages" not in (getattr(module, "__file__", "") or "")
        else []
    )
    try:
        for each in local:
            cloudpickle.register_pickle_by_value(each)
        pickled = cloudpickle.dumps(function)
    except Exception as error:
        raise InputError(
            f"the kernel cannot be sent to a worker process ({error}); pass its file"
        ) from None
    finally:
        for each in local:
            cloudpickle.unregister_pickle_by_value(each)
    return f"import pickle\n\n{operator} = pickle.loads({pickled!r})\n"


def _operator(function: Callable[..., Any], written: str | None) -> Op:
    if written:
        try:
            return Op.read(written)
        except ValueError as error:
            raise InputError(f"op: {error}") from None
    with suppress(TypeError, ValueError):  # not every callable has a signature
        parameters = inspect.signature(function).parameters.values()
        if sum(each.default is each.empty for each in parameters) == 4:
            return Op.WARP_PERSPECTIVE
    return Op.RESIZE_BACKWARD if "backward" in getattr(function, "__name__", "") else Op.RESIZE
