"""The operators. Each module or folder here that defines OPERATOR, a subclass of Case, is one."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from ..model import Case, Operand, Setting, Word


def _discover() -> dict[str, type[Case]]:
    modules = (import_module(f".{each.name}", __name__) for each in iter_modules(__path__))
    found = [module.OPERATOR for module in modules if hasattr(module, "OPERATOR")]
    return {operator.op: operator for operator in sorted(found, key=lambda each: -each.share)}


# The commonest is first, and is meant where a case names none.
OPERATORS = _discover()
DEFAULT_OP = next(iter(OPERATORS))
FUNCTIONS = [op for op, operator in OPERATORS.items() if operator.is_function]

# Operators that share a name for a setting or an operand give it the same type and meaning.
# The commonest has all of its words.
SETTINGS: dict[str, Setting] = {}
OPERANDS: dict[str, Operand] = {}
for _operator in OPERATORS.values():
    SETTINGS |= {key: each for key, each in _operator.settings().items() if key not in SETTINGS}
    OPERANDS |= {key: each for key, each in _operator.operands().items() if key not in OPERANDS}

_SPELLINGS = {name.upper(): op for op, each in OPERATORS.items() for name in (op, *each.spellings)}
Op: Any = Word("Op", _SPELLINGS, module=__name__)  # type: ignore[call-arg]
