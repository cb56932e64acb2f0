"""Has a torch function put its result between guard pages, though it allocates that itself."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .torch_calls import to_tensor
from .translation import Array

_EMPTY = (torch.empty, torch.empty_like, torch.empty_strided, torch.Tensor.new_empty)
_ZEROS = (torch.zeros, torch.zeros_like, torch.Tensor.new_zeros)


class Lending(TorchFunctionMode):
    """The first tensor that is made in the result's shape and dtype gets the memory of `output`."""

    def __init__(self, output: Array, shape: Sequence[int]) -> None:
        super().__init__()
        self._memory: torch.Tensor | None = to_tensor(output.reshape(-1))
        self._shape = tuple(shape)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        made, memory = func(*args, **kwargs or {}), self._memory
        if memory is None or func not in (*_EMPTY, *_ZEROS) or not self._fits(made, memory):
            return made
        self._memory, lent = None, memory.as_strided(made.shape, made.stride())
        return (lent.zero_() if func in _ZEROS else lent).detach()

    def _fits(self, made: torch.Tensor, memory: torch.Tensor) -> bool:
        is_alike = (made.shape, made.dtype, made.device) == (
            self._shape,
            memory.dtype,
            memory.device,
        )
        return is_alike and made.untyped_storage().nbytes() == memory.nbytes and memory.is_cpu
