"""Turns a live function into a .py kernel, which a worker can load."""

import importlib
import inspect
import io
import sys
from collections.abc import Callable, Container
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from ..base import InputError
from ..operators import FUNCTIONS, OPERATORS, Op


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """cloudpickle knows only plain modules, and torch.ops is of a class of its own."""
        if isinstance(value, ModuleType) and type(value) is not ModuleType:
            return importlib.import_module, (value.__name__,)
        return super().reducer_override(value)


def home_of(function: Any) -> str | None:
    """As `use` would name it, if it is at the top of a file. Triton's kernels cannot be pickled."""
    module, name = (
        sys.modules.get(getattr(function, "__module__", "")),
        getattr(function, "__name__", ""),
    )
    if not module or module.__name__ == "__main__" or getattr(module, name, None) is not function:
        return None
    file = Path(getattr(module, "__file__", None) or "")
    is_script = file.suffix == ".py" and not file.with_name("__init__.py").exists()
    return f"{file if is_script else module.__name__}:{name}"


def script_for(function: Callable[..., Any], operator: str) -> str:
    """The source of a .py kernel that holds a live function, with its closure and its module."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    # A worker may not be able to import a test module, but can import what is installed.
    is_installed = "site-packages" in (getattr(module, "__file__", "") or "")
    local = [module] if module and not is_installed else []
    try:
        for each in local:
            cloudpickle.register_pickle_by_value(each)
        _Pickler(stream := io.BytesIO()).dump(function)
    except Exception as error:
        problem = f"the kernel cannot be sent to a worker process ({error}); pass its file"
        raise InputError(problem) from None
    finally:
        for each in local:
            cloudpickle.unregister_pickle_by_value(each)
    return f"import pickle\n\n{operator} = pickle.loads({stream.getvalue()!r})\n"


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
