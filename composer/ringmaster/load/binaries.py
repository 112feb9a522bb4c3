"""A linked program, read as the secure OS's loader reads it in secure-os/core/elf.c."""

import os
import re
import stat
import struct
from pathlib import Path
from typing import NamedTuple

from ringmaster.diagnostics import Rule
from ringmaster.load.sources import BadSource

# As in abi/ringmaster/abi/memory.h and the loader. A test holds them together.
PAGE = 4096
IMAGE_BASE = 0x10_0000_0000
MAX_SEGMENTS = 4
MAX_PROGRAM_HEADERS = 16

_LARGEST_FILE = 256 << 20
_FILE_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
_PROGRAM_HEADER = struct.Struct("<IIQQQQQQ")
_SECTION_FIELDS = (slice(40, 48), slice(58, 64))  # of the file header
_ELF, _ELF64_LITTLE_ENDIAN = b"\x7fELF", b"\x7fELF\x02\x01"
_OBJECT, _EXECUTABLE, _SHARED = 1, 2, 3
_AARCH64 = 183
_MACHINES = {3: "32-bit x86", 40: "32-bit Arm", 62: "x86-64", 243: "RISC-V"}
_LOAD, _DYNAMIC, _INTERPRETER, _THREAD_LOCAL = 1, 2, 3, 7
_EXECUTE, _WRITE = 1, 2
_GLIBC_NOTE = struct.pack("<III4s", 4, 16, 1, b"GNU")
_LACKS = rb"ringmaster lacks: ([ -~]{1,200})\0"

BINARY_UNREADABLE = Rule(
    "binary-unreadable",
    "An enclave's `binary` is not a file that can be read.",
    f"It is copied into the output, up to {_LARGEST_FILE >> 20}MiB. Ringmaster doesn't run your "
    "own build, so that must come first.",
    "link the program, and name it relative to this file",
    "enclaves:\n  a: {source: null, binary: nowhere}",
)
BINARY_FOREIGN = Rule(
    "binary-foreign",
    "An enclave's `binary` was not linked for the secure OS.",
    "It must be a static AArch64 program, linked against Ringmaster's own libraries. One for Linux "
    "makes system calls that the secure OS doesn't have.",
    "link it with the compiler that `ringmaster sdk` writes",
)
BINARY_DAMAGED = Rule(
    "binary-damaged",
    "An enclave's `binary` is cut short, or its headers are wrong.",
    "The usual cause is a link or a copy that was interrupted.",
    "link it again",
)
PROGRAM_NOT_LOADABLE = Rule(
    "program-not-loadable",
    "A linked program has a part that the secure OS won't map. For a `source`, `build` finds this.",
    f"It has at most {MAX_SEGMENTS} segments, each on pages of its own. Nothing is both writable "
    "and executable, and code and constants must be whole in the file.",
    "remove its `section` attributes, and any linker script or layout options of your own",
)


class Segment(NamedTuple):
    kind: int
    flags: int
    offset: int
    address: int
    physical_address: int
    file_size: int
    size: int
    alignment: int

    @property
    def is_writable(self) -> bool:
        return bool(self.flags & _WRITE)

    @property
    def is_executable(self) -> bool:
        return bool(self.flags & _EXECUTE)


class Program(NamedTuple):
    """One that the loader accepts, given enough memory."""

    data: bytes
    segments: tuple[Segment, ...]
    loaded_size: int
    """How far into the file the loader reads."""
    is_posix: bool
    """Only that runtime's linker script has a header for thread-local storage."""

    @property
    def stripped(self) -> bytes:
        """Done here, so that `check` knows its exact size and needs no binutils."""
        kept = bytearray(self.data[: self.loaded_size])
        for field in _SECTION_FIELDS:
            kept[field] = bytes(field.stop - field.start)
        return bytes(kept)

    @property
    def lacking_calls(self) -> list[str]:
        return sorted({call.decode() for call in re.findall(_LACKS, self.stripped)})


class _Header(NamedTuple):
    identity: bytes
    kind: int
    machine: int
    version: int
    entry: int
    segments_at: int
    sections_at: int
    flags: int
    size: int
    segment_size: int
    segment_count: int
    section_size: int
    section_count: int
    section_names: int

    @property
    def segments_end(self) -> int:
        return self.segments_at + self.segment_count * self.segment_size


def read_binary(path: Path) -> Program:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            remedy = "name the linked program in it; for a folder of C files, use `source`"
            raise _bad(BINARY_UNREADABLE, f"{path} is a folder", remedy)
        if not stat.S_ISREG(status.st_mode):
            raise _bad(BINARY_UNREADABLE, f"{path} is not an ordinary file")
        if status.st_size > _LARGEST_FILE:
            message = f"{path} has more than {_LARGEST_FILE >> 20}MiB"
            raise _bad(BINARY_UNREADABLE, message, "strip it")
        data = path.read_bytes()
    except OSError as error:
        raise _bad(BINARY_UNREADABLE, f"cannot read {path}: {error.strerror}") from None
    return parse_program(data, os.fspath(path))


def parse_program(data: bytes, name: str) -> Program:
    """Raises BadSource, with a message about `name`."""
    header = _header(data, name)
    table = data[header.segments_at : header.segments_end]
    entries = [Segment(*fields) for fields in _PROGRAM_HEADER.iter_unpack(table)]
    segments = tuple(each for each in entries if each.kind == _LOAD and each.size)
    ends = [each.offset + each.file_size for each in segments if each.file_size]
    loaded_size = max(_FILE_HEADER.size, header.segments_end, *ends)
    sections_end = header.sections_at + header.section_count * header.section_size
    _require_whole(data, max(loaded_size, sections_end), name)

    if header.kind == _SHARED or any(each.kind in (_DYNAMIC, _INTERPRETER) for each in entries):
        raise _bad(BINARY_FOREIGN, f"{name} is linked dynamically, or to run at any address")
    if segments and segments[0].address < IMAGE_BASE:
        library = "against glibc, " * (_GLIBC_NOTE in data[:PAGE])
        place = f"at {segments[0].address:#x}, and enclaves start at {IMAGE_BASE:#x}"
        raise _bad(BINARY_FOREIGN, f"{name} is linked {library}for Linux: it lies {place}")
    if fault := _layout_fault(header, segments):
        raise _bad(PROGRAM_NOT_LOADABLE, f"{name} {fault}")
    return Program(data, segments, loaded_size, any(e.kind == _THREAD_LOCAL for e in entries))


def _header(data: bytes, name: str) -> _Header:
    if data.startswith(b"#!"):
        remedy = "name the program itself; libtool keeps it in `.libs`"
        raise _bad(BINARY_FOREIGN, f"{name} is a script", remedy)
    if data.startswith(b"version https://git-lfs"):
        raise _bad(BINARY_DAMAGED, f"{name} is only a Git LFS pointer", "run `git lfs pull`")
    if not _ELF.startswith(data[: len(_ELF)]):
        raise _bad(BINARY_FOREIGN, f"{name} is not an ELF file")
    _require_whole(data, _FILE_HEADER.size, name)
    header = _Header(*_FILE_HEADER.unpack_from(data))
    if header.machine != _AARCH64 or not data.startswith(_ELF64_LITTLE_ENDIAN):
        machine = _MACHINES.get(header.machine, "another kind of processor")
        raise _bad(BINARY_FOREIGN, f"{name} is for {machine}, and not for AArch64")
    if header.kind not in (_EXECUTABLE, _SHARED):
        kind = "an object file, and " * (header.kind == _OBJECT)
        raise _bad(BINARY_FOREIGN, f"{name} is {kind}not a linked program")
    if header.segment_size != _PROGRAM_HEADER.size or header.segment_count > MAX_PROGRAM_HEADERS:
        raise _bad(BINARY_DAMAGED, f"the program headers of {name} are damaged")
    _require_whole(data, header.segments_end, name)
    return header


def _require_whole(data: bytes, size: int, name: str) -> None:
    if len(data) < size:
        message = f"{name} is truncated: it has {len(data)} bytes, and needs at least {size}"
        raise _bad(BINARY_DAMAGED, message)


def _layout_fault(header: _Header, segments: tuple[Segment, ...]) -> str | None:
    if len(segments) > MAX_SEGMENTS:
        return f"has {len(segments)} segments, and the secure OS maps {MAX_SEGMENTS}"
    free = IMAGE_BASE
    for each in segments:
        if each.is_writable and each.is_executable:
            return "has a segment that is both writable and executable"
        if each.address % PAGE or (not each.is_writable and each.offset % PAGE):
            return "has a segment that doesn't start a page"
        if each.address < free:
            return "has segments that overlap, or are out of order"
        if each.file_size > each.size or (not each.is_writable and each.file_size != each.size):
            return "has a segment whose size doesn't match the file"
        free = each.address + each.size
    if not any(s.is_executable and 0 <= header.entry - s.address < s.file_size for s in segments):
        return "has its entry point outside its code"
    return None


def _bad(rule: Rule, message: str, remedy: str = "") -> BadSource:
    return BadSource(rule.name, message, remedy or rule.remedy)
