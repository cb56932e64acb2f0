"""A user's function with a signature of ATen or of torch.nn.functional, as a kernel."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

# autograd imports this at first use, which would take up a call's time limit in every worker.
import torch.fx.experimental.symbolic_shapes

from kernelgate import Params, Prepared, Unsupported

from .lending import Lending
from .signatures import Borrower, signature_of
from .torch_calls import (
    choose_device,
    device_copy,
    image_tensor,
    interpolation,
    positions_tensor,
    sampling,
    timed,
    to_array,
)
from .translation import (
    Array,
    Size,
    channels_first,
    conversions,
    grid_conventions,
    image_size,
    in_layout,
    require,
)

Tensor = torch.Tensor
# In the order of ATen's numbers for them.
_MODES, _PADDINGS = ("bilinear", "nearest", "bicubic"), ("zeros", "border", "reflection")
_NO_FUNCTION = "it has no torch.autograd.Function"
_INTERPOLATE_DEFAULTS = {"mode": "nearest", "align_corners": False}
_GRID_DEFAULTS = {"mode": "bilinear", "padding_mode": "zeros", "align_corners": False}


def kernels(like: str, function: Any, options: Mapping[str, Any]) -> object:
    device = choose_device({"device": options.get("device", "cpu")})
    kind = _Sampler if "grid_sample" in like else _Upsampler
    own = kind(like, function)
    functions = {f"{kind.op}_backward": own.backward}
    if not own.is_backward:
        functions[kind.op] = own.forward  # type: ignore[assignment]
    return SimpleNamespace(**functions, features=[device])


class _Kernel:
    op: str

    def __init__(self, like: str, function: Any) -> None:
        self._like, self.is_backward = like, like.endswith("_backward")
        # The modes in which it has shown no backward of its own.
        self._underived: set[str] = set()
        self._is_class = inspect.isclass(function) and issubclass(function, torch.autograd.Function)
        self._call = (
            _applier(function) if self._is_class else Borrower(function, signature_of(function))
        )

    def _gradients(
        self,
        forward: Callable[[], Tensor],
        leaves: Sequence[Tensor],
        gradient: Tensor,
        params: Params,
    ) -> Callable[[], Any]:
        """Only a backward that its author wrote is checked, and none that autograd derives."""
        require(params.mode not in self._underived, _NO_FUNCTION)
        for leaf in leaves:
            leaf.requires_grad_()
        try:
            result = forward()
        except Exception:
            if self._is_class:
                raise
            raise Unsupported(_NO_FUNCTION) from None  # the forward's own cases show any fault
        if not _has_own_backward(getattr(result, "grad_fn", None)):
            self._underived.add(params.mode)
            raise Unsupported(_NO_FUNCTION)
        return lambda: torch.autograd.grad(
            result, leaves, gradient, retain_graph=True, allow_unused=True
        )


class _Upsampler(_Kernel):
    op = "resize"

    def forward(self, src: Array, dst: Array, params: Params) -> Prepared:
        call = self._bound(_tensor(src, params), params, image_size(src, params), params.size)
        return _prepared(call, [dst], params)

    def backward(self, grad_dst: Array, grad_src: Array, params: Params) -> Prepared:
        gradient, after = _tensor(grad_dst, params), image_size(grad_dst, params)
        source = _tensor(np.zeros(grad_src.shape, grad_src.dtype), params)
        if not self.is_backward:
            forward = self._bound(source, params, params.size, after)
            return _prepared(
                self._gradients(forward, [source], gradient, params), [grad_src], params
            )
        arguments = self._aten_arguments([gradient, [*after], [*source.shape]], params)
        return _prepared(lambda: self._call(*arguments), [grad_src], params)

    def _bound(self, x: Tensor, params: Params, before: Size, after: Size) -> Callable[[], Tensor]:
        if self._like.endswith(".interpolate"):
            named, _ = interpolation(params, before, after)
            named = self._call.keywords([x], named, _INTERPOLATE_DEFAULTS)
            return lambda: self._call(x, **named)
        if not self._like.endswith(".vec"):
            arguments = self._aten_arguments([x, [*after]], params)
        elif factors := interpolation(params, before, after)[0].get("scale_factor"):
            arguments = [x, None, *_align_corners(params), [*factors]]
        else:
            arguments = [x, [*after], *_align_corners(params), None]
        return lambda: self._call(*arguments)

    def _aten_arguments(self, first: list[Any], params: Params) -> list[Any]:
        scales = [*(params.scale or [None] * len(params.size))]
        return self._call.trailing([*first, *_align_corners(params)], scales, "scales")


class _Sampler(_Kernel):
    op = "grid_sample"

    def forward(self, src: Array, grid: Array, dst: Array, params: Params) -> Prepared:
        call = self._bound(_tensor(src, params), _grid(grid, src), params)
        return _prepared(call, [dst], params)

    def backward(
        self,
        grad_dst: Array,
        src: Array,
        grid: Array,
        grad_src: Array,
        grad_grid: Array,
        params: Params,
    ) -> Prepared:
        gradient, leaves = _tensor(grad_dst, params), (_tensor(src, params), _grid(grid, src))
        if not self.is_backward:
            call = self._gradients(self._bound(*leaves, params), leaves, gradient, params)
            return _prepared(call, [grad_src, grad_grid], params)
        arguments = [gradient, *leaves, *_numbered(params)]
        arguments += [[True, True]] if self._call.has(*arguments, None) else []
        return _prepared(lambda: self._call(*arguments), [grad_src, grad_grid], params)

    def _bound(self, x: Tensor, grid: Tensor, params: Params) -> Callable[[], Tensor]:
        if self._like.startswith("aten."):
            numbers = _numbered(params)
            return lambda: self._call(x, grid, *numbers)
        named = sampling(params, *grid_conventions(params))
        named = self._call.keywords([x, grid], named, _GRID_DEFAULTS)
        return lambda: self._call(x, grid, **named)


def _align_corners(params: Params) -> list[bool]:
    return [] if params.mode == "nearest" else [params.coordinates == "align_corners"]


def _numbered(params: Params) -> list[int]:
    mode, padding, align_corners = sampling(params, *grid_conventions(params)).values()
    return [_MODES.index(mode), _PADDINGS.index(padding), align_corners]


def _tensor(array: Array, params: Params) -> Tensor:
    require(min(array.strides) >= 0, "torch has no negative strides")
    is_interpreted = "triton" in sys.modules and os.environ.get("TRITON_INTERPRET") == "1"
    require(not is_interpreted or params.dtype != "bfloat16", "Triton cannot interpret bfloat16")
    return image_tensor(array, params)[0]


def _grid(grid: Array, src: Array) -> Tensor:
    require(min(grid.strides) >= 0, "torch has no negative strides")
    require(grid.dtype == src.dtype, "torch wants the grid in the image's dtype")
    return positions_tensor(grid, src, "grid")[0]


def _applier(function: Any) -> Borrower:
    """`apply` takes what `forward` does after its context, but only by position."""
    signature = inspect.signature(function.forward)
    if function.setup_context is torch.autograd.Function.setup_context:
        signature = signature.replace(parameters=[*signature.parameters.values()][1:])

    def apply(*arguments: Any, **named: Any) -> Any:
        bound = signature.bind(*arguments, **named)
        bound.apply_defaults()
        return function.apply(*bound.args)

    return Borrower(apply, signature)


def _has_own_backward(node: Any) -> bool:
    if isinstance(node, torch.autograd.function.BackwardCFunction):
        return True
    return node is not None and any(_has_own_backward(each) for each, _ in node.next_functions)


def _prepared(call: Callable[[], Any], outputs: list[Array], params: Params) -> Prepared:
    """The first output is an image."""
    image, shape = outputs[0], channels_first(outputs[0], params).shape

    def run() -> Any:
        with Lending(image, shape):
            return call()

    def finish(returned: Any) -> Any:
        first, *others = returned if isinstance(returned, tuple | list) else [returned]
        arrays = [in_layout(_array(first, image), params), *map(_array, others, outputs[1:])]
        return tuple(arrays) if len(outputs) > 1 else arrays[0]

    # A gradient is often summed by atomics, in any order.
    is_repeatable = not params.op.endswith("_backward")
    via = conversions(device_copy())
    return Prepared(timed(run, params), finish, via, deterministic=is_repeatable)


def _array(returned: Any, like: Array) -> Array:
    if not isinstance(returned, Tensor):
        raise TypeError(f"it returned {type(returned).__name__} in place of a tensor")
    if str(returned.dtype) != f"torch.{like.dtype}":
        raise TypeError(f"it returned {returned.dtype} in place of {like.dtype}")
    return to_array(returned.detach(), like)
