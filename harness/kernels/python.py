"""Calls kernels written in Python: a user's .py file, or an adapter."""

import inspect
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..base import Unsupported
from ..model import Array, Case, Role
from ..operators import FUNCTIONS, OPERATORS
from ..results.result import Failure, Status
from .guarded import Buffers, GuardedBuffer
from .params import Params, Prepared, params_of
from .program import LACKS_LIBRARY, Called, Description, KernelError, Lacking, Program

_SCRIPT_MODULE = "__kernel__"


class PythonKernels:
    def __init__(self, program: Program, live: object = None) -> None:
        """`live` has the functions, for a program that this process has loaded already."""
        self._is_adapter = program.module is not None and not program.borrowed
        with _as_kernel_error():
            name = program.module
            self._module = live or (import_module(name) if name else _run_script(program.script))
        on_device = {} if program.device == "cpu" else {"device": program.device}
        options, self._kernels = {**program.options, **on_device}, self._module
        if borrowed := program.borrowed:
            if not callable(function := getattr(self._module, borrowed.function, None)):
                hint = "name the function as in `use: kernels.py:upsample`"
                raise KernelError(f"it defines no function {borrowed.function}; {hint}")
            with _as_kernel_error(), _as_lacking():
                self._kernels = import_module(borrowed.module).kernels(
                    borrowed.like, function, options
                )
        named = ((op, getattr(self._kernels, op, None)) for op in FUNCTIONS)
        self._functions = {op: each for op, each in named if each and _is_kernel(op, each)}
        if not self._functions:
            raise KernelError(f"it defines none of the functions {', '.join(FUNCTIONS)}")
        if setup := getattr(self._module, "setup", None):
            with _as_kernel_error(), _as_lacking():
                setup(options)

    def describe(self) -> Description:
        version = getattr(self._kernels, "version", None)
        features = getattr(self._kernels, "features", ())
        return Description(
            str(version) if isinstance(version, str | int | float) else None,
            tuple(map(str, features)) if isinstance(features, list | tuple | set) else (),
            tuple(self._functions),
        )

    def call(self, case: Case, buffers: Buffers) -> Called:
        function, params = self._bound(case, buffers)
        with _as_kernel_error():
            returned = function()
            plan = returned if isinstance(returned, Prepared) else Prepared(function)
            if plan is returned:
                returned = plan.run()

        def repeat() -> float | None:
            nonlocal returned
            returned = params.elapsed_us = None
            try:  # not the context manager, which would add to the time
                returned = plan.run()
            except Exception as error:
                raise _kernel_error(error) from None
            return params.elapsed_us

        def fetch() -> None:
            with _as_kernel_error():
                finished = plan.finish(returned)
            if finished is not None:
                _store_all(finished, [buffers[name] for name in case.operands(Role.OUTPUT)])

        fetch()
        via = str(plan.via) if plan.via else None
        return Called(repeat, via, not via, plan.call, plan.deterministic, fetch)

    def script(self, case: Case, buffers: Buffers) -> str | None:
        if not self._is_adapter:
            return None
        with suppress(Unsupported, KernelError), _as_kernel_error():
            plan = self._bound(case, buffers)[0]()
            if isinstance(plan, Prepared) and plan.script:
                return plan.script()
        return None

    def _bound(self, case: Case, buffers: Buffers) -> tuple[Callable[[], Any], Params]:
        if (function := self._functions.get(case.op)) is None:
            raise Unsupported(f"it has no {case.op} function")
        try:
            arrays = [each.tensor.dtype.typed(each.array.view()) for each in buffers.values()]
        except ImportError:
            raise Unsupported("bfloat16 needs ml_dtypes in the backend's interpreter") from None
        params = params_of(case)
        return partial(function, *arrays, params), params

    def close(self) -> None:
        if teardown := getattr(self._module, "teardown", None):
            with _as_kernel_error():
                teardown()


def _is_kernel(op: str, function: Any) -> bool:
    """A file may well have a helper named remap or grid_sample, its own or an imported one."""
    if not OPERATORS[op].may_be_helper:
        return True
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return False
    last = parameters[len(OPERATORS[op].operands()) :][:1]
    passes_on = bool(parameters) and parameters[0].kind is inspect.Parameter.VAR_POSITIONAL
    required = sum(each.default is each.empty for each in parameters)
    is_whole = required == len(OPERATORS[op].operands()) + 1
    return passes_on or is_whole or any(each.name == "params" for each in last)


def _run_script(script: str | None) -> ModuleType:
    """The file's folder goes last on the path: its helpers import, but shadow no library."""
    path = Path(str(script))
    sys.path.append(str(path.parent))
    module = sys.modules[_SCRIPT_MODULE] = ModuleType(_SCRIPT_MODULE)
    module.__file__ = str(path)
    # Compiled afresh, because a cached .pyc can miss an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _store_all(returned: Any, outputs: list[GuardedBuffer]) -> None:
    results = returned if len(outputs) > 1 else (returned,)
    if not isinstance(results, tuple | list) or len(results) != len(outputs):
        raise _misfit("shape", f"{type(returned).__name__}, not {len(outputs)} arrays or None")
    for result, output in zip(results, outputs, strict=True):
        _store(result, output.tensor.dtype.typed(output.array))


def _store(returned: Any, dst: Array) -> None:
    try:
        result = np.asarray(returned)
    except (TypeError, ValueError, RuntimeError):
        result = np.array(None)
    if result.dtype == object or not result.ndim:
        raise _misfit("shape", f"{type(returned).__name__}, not an array or None")
    if result.shape != dst.shape:
        raise _misfit("shape", f"shape {list(result.shape)} instead of {list(dst.shape)}")
    if result.dtype != dst.dtype:
        raise _misfit("dtype", f"dtype {result.dtype} instead of {dst.dtype}")
    dst[...] = result


def _misfit(aspect: str, returned: str) -> KernelError:
    symptom = f"it returns the wrong {aspect}"
    return KernelError(f"the kernel returned {returned}", symptom, Status.FAIL, Failure.SHAPE)


@contextmanager
def _as_lacking() -> Iterator[None]:
    try:
        yield
    except (Unsupported, OSError) as error:  # its device or its board is not there
        raise Lacking(str(error)) from None


@contextmanager
def _as_kernel_error() -> Iterator[None]:
    try:
        yield
    except (Unsupported, Lacking):
        raise
    except BaseException as error:  # a kernel's sys.exit() is its error too
        raise _kernel_error(error) from None


def _kernel_error(error: BaseException) -> KernelError:
    """The exception, and the last line of the kernel's own file that it passed through."""
    plumbing = (str(Path(__file__).parent), "<", contextmanager.__code__.co_filename)
    frames = traceback.extract_tb(error.__traceback__)
    frames[:] = [frame for frame in frames if not frame.filename.startswith(plumbing)]
    # Where an adapter calls a user's function, the line that matters is the user's.
    script = getattr(sys.modules.get(_SCRIPT_MODULE), "__file__", None)
    own = [frame for frame in frames if frame.filename == script]
    own = own or [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" ({Path(own[-1].filename).name}:{own[-1].lineno})" if own else ""
    kind, said = type(error).__name__, " ".join(str(error).split())[:500]
    reason = f"{kind}: {said}{place}" if said else kind + place
    symptom = f"it raises an error ({kind})"
    if not isinstance(error, ModuleNotFoundError) and LACKS_LIBRARY not in said:
        return KernelError(reason, symptom)
    lacking = Lacking(reason, symptom)
    lacking.module = error.name if isinstance(error, ModuleNotFoundError) else None
    return lacking
