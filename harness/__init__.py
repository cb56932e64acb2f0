"""A conformance harness for image-sampling kernels. Every name in __all__ is kept for good."""

from .backends.params import Params, Prepared
from .errors import InputError, Unsupported
from .model.layouts import from_nchw, to_nchw
from .version import VERSION as __version__

__all__ = [
    "InputError",
    "Params",
    "Prepared",
    "Unsupported",
    "__version__",
    "from_nchw",
    "to_nchw",
]
