"""Finds ibilinear microkernels among a library's symbols."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from ..errors import InputError
from ..model.dtypes import DType
from ..model.layouts import Layout

_FORM = re.compile(r"(?:^|_)(f32|f16|s8|u8)_ibilinear(_chw)?(?!\w*_config$)(?:_|$)")


def form_in_name(symbol: str) -> tuple[DType, Layout] | None:
    if match := _FORM.search(symbol):
        return DType.read(match[1]), Layout.CHW if match[2] else Layout.HWC
    return None


def is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def exported_functions(library: Path, pattern: str) -> list[str]:
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    try:
        with library.open("rb") as file:
            table = ELFFile(file).get_section_by_name(".dynsym")
            symbols = list(table.iter_symbols()) if isinstance(table, SymbolTableSection) else []
    except ELFError as error:
        raise InputError(f"{library} is not an ELF shared library ({error})") from None
    defined = (symbol.name for symbol in symbols if symbol["st_shndx"] != "SHN_UNDEF")
    return sorted({name for name in defined if fnmatchcase(name, pattern)})
