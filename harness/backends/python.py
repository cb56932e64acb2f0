"""Calls kernels written in Python: a user's .py file, or an adapter."""

import importlib
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..buffers.guarded import GuardedBuffer
from ..errors import Unsupported
from ..model.case import Case
from ..model.dtypes import Array
from ..model.words import Op
from .params import Params, Prepared, params_of
from .program import Called, Description, KernelError, Program, WrongShape

_OPERATORS = (Op.RESIZE, Op.RESIZE_BACKWARD, Op.WARP_PERSPECTIVE)
# Slow to import, and known to start no work until they are used, so a fork after import is safe.
_WORTH_PRELOADING = (
    "torch",
    "cv2",
    "onnxruntime",
    "onnx",
    "ml_dtypes",
    "scipy",
    "PIL.Image",
    "kernelgate.arrays",
)


class PythonKernels:
    def __init__(self, program: Program) -> None:
        self._is_adapter = program.module is not None
        with _as_kernel_error():
            self._module = (
                importlib.import_module(program.module)
                if program.module
                else _run_script(program.script)
            )
        if not any(hasattr(self._module, op) for op in _OPERATORS):
            raise KernelError(f"it defines none of the functions {', '.join(_OPERATORS)}")
        if setup := getattr(self._module, "setup", None):
            on_device = {} if program.device == "cpu" else {"device": program.device}
            with _as_kernel_error():
                setup({**program.options, **on_device})

    def describe(self) -> Description:
        version = getattr(self._module, "version", None)
        features = getattr(self._module, "features", ())
        return Description(
            str(version) if isinstance(version, str | int | float) else None,
            tuple(map(str, features)) if isinstance(features, list | tuple | set) else (),
            tuple(name for name in _WORTH_PRELOADING if name in sys.modules),
        )

    def call(self, case: Case, inputs: Sequence[GuardedBuffer], output: GuardedBuffer) -> Called:
        function, params = self._bound(case, inputs, output)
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
                raise KernelError(_one_line(error)) from None
            return params.elapsed_us

        def fetch() -> None:
            with _as_kernel_error():
                finished = plan.finish(returned)
            if finished is not None:
                _store(finished, case.dtype.typed(output.array))

        fetch()
        via = str(plan.via) if plan.via else None
        return Called(repeat, via, not via, plan.call, plan.deterministic, fetch)

    def script(
        self, case: Case, inputs: Sequence[GuardedBuffer], output: GuardedBuffer
    ) -> str | None:
        if not self._is_adapter:
            return None
        with suppress(Unsupported, KernelError), _as_kernel_error():
            plan = self._bound(case, inputs, output)[0]()
            if isinstance(plan, Prepared) and plan.script:
                return plan.script()
        return None

    def _bound(
        self, case: Case, inputs: Sequence[GuardedBuffer], output: GuardedBuffer
    ) -> tuple[Callable[[], Any], Params]:
        function = getattr(self._module, case.op, None) if case.op in _OPERATORS else None
        if function is None:
            raise Unsupported(f"it has no {case.op} function")
        try:
            arrays = [each.tensor.dtype.typed(each.array.view()) for each in (*inputs, output)]
        except ImportError:
            raise Unsupported("bfloat16 needs ml_dtypes in the backend's interpreter") from None
        params = params_of(case)
        return partial(function, *arrays, params), params

    def close(self) -> None:
        if teardown := getattr(self._module, "teardown", None):
            with _as_kernel_error():
                teardown()


def _run_script(script: str | None) -> ModuleType:
    """The file's folder goes last on the path: its helpers import, but shadow no library."""
    path = Path(str(script))
    sys.path.append(str(path.parent))
    module = sys.modules["__kernel__"] = ModuleType("__kernel__")
    module.__file__ = str(path)
    # Compiled afresh, because a cached .pyc can miss an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _store(returned: Any, dst: Array) -> None:
    try:
        result = np.asarray(returned)
    except (TypeError, ValueError, RuntimeError):
        result = np.array(None)
    if result.dtype == object or not result.ndim:
        raise WrongShape(f"returned {type(returned).__name__}, not an array or None")
    if result.shape != dst.shape:
        raise WrongShape(f"returned shape {list(result.shape)} instead of {list(dst.shape)}")
    if result.dtype != dst.dtype:
        raise WrongShape(f"returned dtype {result.dtype} instead of {dst.dtype}")
    dst[...] = result


@contextmanager
def _as_kernel_error() -> Iterator[None]:
    try:
        yield
    except Unsupported:
        raise
    except BaseException as error:  # a kernel's sys.exit() is its error too
        raise KernelError(_one_line(error)) from None


def _one_line(error: BaseException) -> str:
    """The exception, and the last line of the kernel's own file that it passed through."""
    harness = str(Path(__file__).parent)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((harness, "<"))
        and Path(frame.filename).stem != "contextlib"
    ]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" ({Path(own[-1].filename).name}:{own[-1].lineno})" if own else ""
    return (
        f"{type(error).__name__}: {' '.join(str(error).split())[:500]}".removesuffix(": ") + place
    )
