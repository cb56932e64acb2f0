"""Turns a live function into a .py kernel, which a worker can load."""

import inspect
import sys
from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any

import cloudpickle

from ..base import InputError
from ..operators import FUNCTIONS, OPERATORS, Op


def script_for(function: Callable[..., Any], operator: str) -> str:
    """The source of a .py kernel that holds a live function, with its closure and its module."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    # A worker may not be able to import a test module, but can import what is installed.
    is_installed = "site-packages" in (getattr(module, "__file__", "") or "")
    local = [module] if module and not is_installed else []
    try:
        for each in local:
            cloudpickle.register_pickle_by_value(each)
        pickled = cloudpickle.dumps(function)
    except Exception as error:
        problem = f"the kernel cannot be sent to a worker process ({error}); pass its file"
        raise InputError(problem) from None
    finally:
        for each in local:
            cloudpickle.unregister_pickle_by_value(each)
    return f"import pickle\n\n{operator} = pickle.loads({pickled!r})\n"


def operator_of(function: Callable[..., Any], written: str | None, tested: Container[str]) -> str:
    """The commonest operator that fits the function's parameters and name.

    A later operator's name counts only where it is among those `tested`.
    """
    if written:
        try:
            return str(Op.read(written))
        except ValueError as error:
            raise InputError(f"op: {error}") from None
    required: list[str] = []
    with suppress(TypeError, ValueError):  # not every callable has a signature
        parameters = inspect.signature(function).parameters.values()
        required = [each.name for each in parameters if each.default is each.empty]
    possible = [op for op in FUNCTIONS if op in tested or not OPERATORS[op].may_be_helper]
    fitting = [op for op in possible if len(OPERATORS[op].operands()) + 1 == len(required)]
    fitting = fitting or possible
    name = getattr(function, "__name__", "")
    if name in fitting:
        return name
    # Parameters that are named for an operator's operands tell it from others with as many.
    fitting.sort(key=lambda op: -len(OPERATORS[op].operands().keys() & {*required}))
    is_backward = "backward" in name
    return min(fitting, key=lambda op: bool(OPERATORS[op].forward) != is_backward)
