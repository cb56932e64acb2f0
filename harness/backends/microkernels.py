"""Finds ibilinear microkernels among a library's symbols."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from ..base import InputError
from ..config.entry import Entry
from ..model import DType, Layout
from ..operators.ibilinear import FORMS, Form

_FORM = re.compile(r"(?:^|_)(f32|f16|s8|u8)_ibilinear(_chw)?(?!\w*_config$)(?:_|$)")


def form_in_name(symbol: str) -> Form | None:
    if match := _FORM.search(symbol):
        return DType.read(match[1]), Layout.CHW if match[2] else Layout.HWC
    return None


def form_of(symbol: str, entry: Entry) -> Form:
    form = form_in_name(symbol)
    if form is None and entry.supports:
        stated = entry.supports[0].accepted
        dtypes, layouts = stated.get("dtype") or [], stated.get("layout") or [Layout.HWC]
        form = (dtypes[0], layouts[0]) if len(dtypes) == len(layouts) == 1 else None
    if form is None or form[0] not in FORMS.get(form[1], ()):
        raise InputError(
            f"{symbol} is not named like an ibilinear microkernel, such as my_f32_ibilinear. "
            "If it is one, give it `supports: {op: ibilinear, dtype: ..., layout: ...}` in the "
            "config. For any other function, `kernelgate init` writes a shim."
        )
    return form


def is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def exported_functions(files: Iterable[Path], pattern: str) -> list[str]:
    """Of libraries, or of objects."""
    return sorted(
        {name for file in files for name in _exported(file) if fnmatchcase(name, pattern)}
    )


def _exported(path: Path) -> list[str]:
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    try:
        with path.open("rb") as file:
            table = ELFFile(file).get_section_by_name(
                ".symtab" if path.suffix == ".o" else ".dynsym"
            )
            symbols = list(table.iter_symbols()) if isinstance(table, SymbolTableSection) else []
    except ELFError as error:
        raise InputError(f"{path} is not an ELF shared library ({error})") from None
    public = (symbol for symbol in symbols if symbol["st_info"]["bind"] != "STB_LOCAL")
    return [symbol.name for symbol in public if symbol["st_shndx"] != "SHN_UNDEF"]
