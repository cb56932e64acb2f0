"""A user's function with the signature of cv2.resize, as a kernel."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

from kernelgate import Params, Prepared

from . import opencv
from .signatures import Borrower, signature_of
from .translation import Array


def kernels(like: str, function: Callable[..., Any], options: Mapping[str, Any]) -> object:
    borrower = Borrower(function, signature_of(function))

    def resize_image(image: Array, dsize: Any, dst: Array, **named: Any) -> Array:
        """As in OpenCV, an image of one channel has two axes."""
        image, dst = (each[..., 0] if each.shape[2] == 1 else each for each in (image, dst))
        named = borrower.keywords([image, dsize], named, {"interpolation": cv2.INTER_LINEAR})
        named |= {"dst": dst} if borrower.has(image, dsize, dst=dst) else {}
        result = np.asarray(borrower(image, dsize, **named))
        if (result.dtype, result.shape[:2]) != (dst.dtype, dst.shape[:2]):
            got, wanted = (f"{each.dtype} {list(each.shape)}" for each in (result, dst))
            raise ValueError(f"it returned {got}, where cv2.resize returns {wanted}")
        return result

    def resize(src: Array, dst: Array, params: Params) -> Prepared:
        return opencv.resize(src, dst, params, through=resize_image)

    return SimpleNamespace(resize=resize)
