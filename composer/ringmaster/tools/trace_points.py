"""The addresses of the kernel's trace points, which drill/secure/trace_points.h lists."""

import re
from typing import Literal

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from ringmaster.base.resources import DATA

Tool = Literal["FOR_DRILL", "FOR_TRACE", "FOR_GDB"]


def trace_point_names(tool: Tool) -> list[str]:
    header = (DATA / "drill/secure/trace_points.h").read_text()
    return re.findall(rf"(?m)^TRACE_\w+\((\w+), [\w |]*{tool}", header)


def trace_points(kernel: ELFFile, tool: Tool) -> dict[str, int]:
    """Only the names that are listed for the tool, so that it cannot rely on any other."""
    table = kernel.get_section_by_name(".symtab")
    assert isinstance(table, SymbolTableSection)
    symbols = {each.name: each.entry.st_value for each in table.iter_symbols()}
    return {name: symbols[name] for name in trace_point_names(tool)}
