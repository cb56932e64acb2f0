"""Which source lines each site of a trace stands for."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from inspect import CO_NEWLOCALS, CO_OPTIMIZED
from itertools import pairwise
from os import fsdecode
from pathlib import Path
from types import CodeType
from typing import Any, TypeAlias

from .trace_task import LINES

Line: TypeAlias = tuple[Path, int]
# For each line that has code: the sites, any one of which shows that it ran.
LineMap: TypeAlias = dict[Line, set[int]]

# From the place that a call's relocation patches to its return address.
_CALL_REST, _RISCV_CALL_REST = 4, 8
_NEVER_TRACED = ("setup", "teardown")


def python_lines(scripts: Sequence[Path]) -> LineMap:
    """Those of functions. What runs on import, or around a batch, belongs to no case."""
    lines = {}
    for number, script in enumerate(scripts):
        with suppress(SyntaxError, ValueError):  # a file beside a kernel need not be part of it
            for line in _function_lines(compile(script.read_bytes(), script, "exec")):
                lines[script, line] = {number * LINES + line}
    return lines


def _function_lines(code: CodeType) -> Iterator[int]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and inner.co_qualname not in _NEVER_TRACED:
            is_function = inner.co_flags & CO_OPTIMIZED and inner.co_flags & CO_NEWLOCALS
            if is_function and not (
                code.co_name == "<module>" and inner.co_name.endswith(("comp>", "expr>"))
            ):
                yield from (
                    line for *_, line in inner.co_lines() if line and line != inner.co_firstlineno
                )
            yield from _function_lines(inner)


def compiled_lines(library: Path, files: Sequence[Path]) -> LineMap:
    """From the line table of a library that was linked with its relocations kept."""
    from elftools.elf.elffile import ELFFile

    own = {file.resolve(): file for file in files}
    lines: LineMap = defaultdict(set)
    with library.open("rb") as stream:
        elf: Any = ELFFile(stream)
        base = next(elf.iter_segments("PT_LOAD"))["p_vaddr"]  # not 0 in a static program
        sites, functions = _sites_and_functions(elf)
        for file, line, start, stop in _rows(elf.get_dwarf_info(relocate_dwarf_sections=False)):
            if file not in own:
                continue
            first, last = bisect_right(sites, start), bisect_right(sites, stop)
            if first == last:  # no block starts here, so it is part of the one before
                is_prologue = (
                    not first or sites[first - 1] <= functions[bisect_right(functions, start) - 1]
                )
                first, last = (first, first + 1) if is_prologue else (first - 1, first)
            lines[own[file], line].update(site - base for site in sites[first:last])
    return {line: sites_of_line for line, sites_of_line in lines.items() if sites_of_line}


def _sites_and_functions(elf: Any) -> tuple[list[int], list[int]]:
    symbols = list(elf.get_section_by_name(".symtab").iter_symbols())
    functions = sorted(
        each["st_value"] for each in symbols if each["st_info"]["type"] == "STT_FUNC"
    )
    [callback] = (n for n, each in enumerate(symbols) if each.name == "__sanitizer_cov_trace_pc")
    section = elf.get_section_by_name(".rela.text") or elf.get_section_by_name(".rel.text")
    calls = (
        each["r_offset"] for each in section.iter_relocations() if each["r_info_sym"] == callback
    )
    rest = _RISCV_CALL_REST if elf["e_machine"] == "EM_RISCV" else _CALL_REST
    return sorted(call + rest for call in calls), functions


def _rows(dwarf: Any) -> Iterator[tuple[Path, int, int, int]]:
    """Each stretch of code, with the file and the line that it came from."""
    for unit in dwarf.iter_CUs():
        program = dwarf.line_program_for_CU(unit)
        home = Path(fsdecode(unit.get_top_DIE().attributes["DW_AT_comp_dir"].value))
        # DWARF 4 counts both from 1, and folder 0 is where the compiler ran.
        folders = [home, *(home / fsdecode(each) for each in program["include_directory"])]
        files = [
            home,
            *(
                (folders[each.dir_index] / fsdecode(each.name)).resolve()
                for each in program["file_entry"]
            ),
        ]
        states = [entry.state for entry in program.get_entries() if entry.state]
        for row, following in pairwise(states):
            if row.line and not row.end_sequence and following.address > row.address:
                yield files[row.file], row.line, row.address, following.address
