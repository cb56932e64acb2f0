"""Adapts a kernel with its own signature to kernelgate.

It only translates: `supports` in kernelgate.yaml decides which cases arrive here.
"""

from typing import Any

import numpy as np


def example_resize(image: Any, height: int, width: int) -> Any:
    """A stand-in for your kernel: bilinear resize of [H, W, C] bytes. Import yours in its place."""
    for axis, length in enumerate((height, width)):
        last = image.shape[axis] - 1
        position = ((np.arange(length) + 0.5) * (last + 1) / length - 0.5).clip(0, last)
        first = position.astype(int)
        weight = np.expand_dims(position - first, [each for each in range(3) if each != axis])
        near, far = image.take(first, axis), image.take(np.minimum(first + 1, last), axis)
        image = near * (1 - weight) + far * weight
    return np.rint(image).astype(np.uint8)


def resize(src: Any, dst: Any, params: Any) -> None:
    for image, result in zip(src, dst, strict=True):
        result[...] = example_resize(image, *params.size)
