"""Turns a live function into a .py kernel, which a worker can load."""

import sys
from collections.abc import Callable
from typing import Any

from ..errors import InputError
from ..model.words import Op


def script_for(function: Callable[..., Any], op: Op) -> str:
    """The source of a .py kernel that holds a live function, with its closure and its module."""
    import cloudpickle

    module = sys.modules.get(getattr(function, "__module__", ""))
    # A worker may not be able to import a test module, but can import what is installed.
    local = (
        [module]
        if module and "site-packages" not in (getattr(module, "__file__", "") or "")
        else []
    )
    try:
        for each in local:
            cloudpickle.register_pickle_by_value(each)
        pickled = cloudpickle.dumps(function)
    except Exception as error:
        raise InputError(
            f"the kernel cannot be sent to a worker process ({error}); pass its file"
        ) from None
    finally:
        for each in local:
            cloudpickle.unregister_pickle_by_value(each)
    return f"import pickle\n\n{op} = pickle.loads({pickled!r})\n"
