"""A conformance harness for image-sampling kernels. Every name in __all__ is kept for good."""

from .api import Report, assert_conforms, reference, run_cases
from .backends.params import Params, Prepared
from .errors import InputError, Unsupported
from .model.layouts import from_nchw, to_nchw
from .version import VERSION as __version__

__all__ = [
    "InputError",
    "Params",
    "Prepared",
    "Report",
    "Unsupported",
    "__version__",
    "assert_conforms",
    "from_nchw",
    "reference",
    "run_cases",
    "to_nchw",
]
