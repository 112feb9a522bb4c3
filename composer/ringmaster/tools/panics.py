"""Reads where a Rust program has panicked. Its report gives the address of a `Location`."""

import os
import struct
from pathlib import Path

from ringmaster.backends.quick_image.cargo_messages import users_path
from ringmaster.backends.yocto import sources_of
from ringmaster.base.diagnostics import BadInput
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan
from ringmaster.project.binaries import Program, read_binary

_LOCATION = struct.Struct("<QQII")  # the file's name, the length of that, the line and the column


def panic_place(plan: Plan, enclave: EnclavePlan, file: Path, address: int) -> str | None:
    """The file, line and column, if a `Location` lies at that address of the program."""
    try:
        program = read_binary(file)
    except BadInput:
        return None
    if not (record := _constant(program, address, _LOCATION.size)):
        return None
    start, length, line, column = _LOCATION.unpack(record)
    if not (name := os.fsdecode(_constant(program, start, length))).endswith(".rs"):
        return None
    if package := enclave.sources.package:
        _, is_whole, rest = name.partition(sources_of(plan, enclave))
        copy = os.path.normpath(rest if is_whole else f"{package.workspace}/{name}")
        name = users_path(enclave, copy) if copy in enclave.sources.files else name
    return f"{name}:{line}:{column}"


def _constant(program: Program, address: int, size: int) -> bytes:
    for segment in (each for each in program.segments if not each.is_executable):
        if 0 <= (offset := address - segment.address) <= segment.file_size - size:
            return program.data[segment.offset + offset :][:size]
    return b""
