"""A linked program, read as the secure OS's loader reads it in secure-os/portable/elf.c."""

import re
import stat
import struct
from pathlib import Path
from typing import Any, NamedTuple

from elftools.construct import ConstructError
from elftools.elf.constants import P_FLAGS
from elftools.elf.structs import ELFStructs

from ringmaster.base.addresses import whole_pages
from ringmaster.base.diagnostics import BadInput, Rule
from ringmaster.base.limits import IMAGE_BASE, PAGE, c_constant
from ringmaster.base.text import only_if

MAX_SEGMENTS = c_constant("secure-os/portable/elf.h", "ELF_MAX_SEGMENTS")
MAX_PROGRAM_HEADERS = c_constant("secure-os/portable/elf.c", "MAX_PROGRAM_HEADERS")

# ELFFile would read the section headers first, which the loader never does.
_ELF64 = ELFStructs(little_endian=True, elfclass=64)
_ELF64.create_basic_structs()
_ELF64.create_advanced_structs()

_LARGEST_FILE = 256 << 20
_SECTION_FIELDS = (slice(40, 48), slice(58, 64))  # of the file header
_ELF, _ELF64_LITTLE_ENDIAN = b"\x7fELF", b"\x7fELF\x02\x01"
_MACHINES = {
    "EM_386": "32-bit x86",
    "EM_ARM": "32-bit Arm",
    "EM_X86_64": "x86-64",
    "EM_RISCV": "RISC-V",
}
_GLIBC_NOTE = struct.pack("<III4s", 4, 16, 1, b"GNU")
_LACKS = rb"ringmaster (?:lacks|limits): ([ -~]{1,200})\0"
_SOCKETS = b"ringmaster-sockets"
_SEALS = b"ringmaster-seal"  # in its format's magic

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
    offset: int
    address: int
    file_size: int
    size: int
    is_writable: bool
    is_executable: bool


class Program(NamedTuple):
    """One that the loader accepts, given enough memory."""

    data: bytes
    segments: tuple[Segment, ...]
    loaded_size: int
    """How far into the file the loader reads."""
    has_libc: bool
    """Only the C library's linker script has a header for thread-local storage."""

    @property
    def stripped(self) -> bytes:
        """Done here, so that `check` knows its exact size and needs no binutils."""
        kept = bytearray(self.data[: self.loaded_size])
        for field in _SECTION_FIELDS:
            kept[field] = bytes(field.stop - field.start)
        return bytes(kept)

    @property
    def variables_size(self) -> int:
        return sum(whole_pages(each.size) for each in self.segments if each.is_writable)

    @property
    def has_own_sockets(self) -> bool:
        return _SOCKETS in self.stripped

    @property
    def can_seal(self) -> bool:
        return _SEALS in self.stripped

    @property
    def unsupported_calls(self) -> list[str]:
        return sorted({call.decode() for call in re.findall(_LACKS, self.stripped)})


def read_binary(path: Path) -> Program:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            remedy = "name the linked program in it; for a folder of C files, use `source`"
            raise BadInput(BINARY_UNREADABLE, f"{path} is a folder", remedy)
        if not stat.S_ISREG(status.st_mode):
            raise BadInput(BINARY_UNREADABLE, f"{path} is not an ordinary file")
        if status.st_size > _LARGEST_FILE:
            message = f"{path} has more than {_LARGEST_FILE >> 20}MiB"
            raise BadInput(BINARY_UNREADABLE, message, "strip it")
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(BINARY_UNREADABLE, f"cannot read {path}: {error.strerror}") from None
    return parse_program(data, str(path))


def parse_program(data: bytes, name: str) -> Program:
    """Raises BadInput, with a message about `name`."""
    header = _header(data, name)
    size = header.e_phentsize
    table_end = header.e_phoff + header.e_phnum * size
    _require_whole(data, table_end, name)
    places = range(header.e_phoff, table_end, size)
    entries = [_ELF64.Elf_Phdr.parse(data[at : at + size]) for at in places]
    kinds = {each.p_type for each in entries}
    segments = tuple(_segment(e) for e in entries if e.p_type == "PT_LOAD" and e.p_memsz)
    ends = [each.offset + each.file_size for each in segments if each.file_size]
    loaded_size = max(_ELF64.Elf_Ehdr.sizeof(), table_end, *ends)
    sections_end = header.e_shoff + header.e_shnum * header.e_shentsize
    _require_whole(data, max(loaded_size, sections_end), name)

    if header.e_type == "ET_DYN" or kinds & {"PT_DYNAMIC", "PT_INTERP"}:
        raise BadInput(BINARY_FOREIGN, f"{name} is linked dynamically, or to run at any address")
    if segments and segments[0].address < IMAGE_BASE:
        library = only_if(_GLIBC_NOTE in data[:PAGE], "against glibc, ")
        place = f"at {segments[0].address:#x}, and enclaves start at {IMAGE_BASE:#x}"
        raise BadInput(BINARY_FOREIGN, f"{name} is linked {library}for Linux: it lies {place}")
    if problem := _layout_problem(header.e_entry, segments):
        raise BadInput(PROGRAM_NOT_LOADABLE, f"{name} {problem}")
    return Program(data, segments, loaded_size, "PT_TLS" in kinds)


def _segment(entry: Any) -> Segment:
    rights = (bool(entry.p_flags & flag) for flag in (P_FLAGS.PF_W, P_FLAGS.PF_X))
    return Segment(entry.p_offset, entry.p_vaddr, entry.p_filesz, entry.p_memsz, *rights)


def _header(data: bytes, name: str) -> Any:
    if data.startswith(b"#!"):
        remedy = "name the program itself; libtool keeps it in `.libs`"
        raise BadInput(BINARY_FOREIGN, f"{name} is a script", remedy)
    if data.startswith(b"version https://git-lfs"):
        raise BadInput(BINARY_DAMAGED, f"{name} is only a Git LFS pointer", "run `git lfs pull`")
    if not _ELF.startswith(data[: len(_ELF)]):
        raise BadInput(BINARY_FOREIGN, f"{name} is not an ELF file")
    _require_whole(data, _ELF64.Elf_Ehdr.sizeof(), name)
    try:
        header = _ELF64.Elf_Ehdr.parse(data)
    except ConstructError:
        raise BadInput(BINARY_DAMAGED, f"the header of {name} is damaged") from None
    if header.e_machine != "EM_AARCH64" or not data.startswith(_ELF64_LITTLE_ENDIAN):
        machine = _MACHINES.get(header.e_machine, "another kind of processor")
        raise BadInput(BINARY_FOREIGN, f"{name} is for {machine}, and not for AArch64")
    if header.e_type not in ("ET_EXEC", "ET_DYN"):
        kind = only_if(header.e_type == "ET_REL", "an object file, and ")
        raise BadInput(BINARY_FOREIGN, f"{name} is {kind}not a linked program")
    if header.e_phentsize != _ELF64.Elf_Phdr.sizeof() or header.e_phnum > MAX_PROGRAM_HEADERS:
        raise BadInput(BINARY_DAMAGED, f"the program headers of {name} are damaged")
    return header


def _require_whole(data: bytes, size: int, name: str) -> None:
    if len(data) < size:
        message = f"{name} is truncated: it has {len(data)} bytes, and needs at least {size}"
        raise BadInput(BINARY_DAMAGED, message)


def _layout_problem(entry: int, segments: tuple[Segment, ...]) -> str | None:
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
    if not any(s.is_executable and 0 <= entry - s.address < s.file_size for s in segments):
        return "has its entry point outside its code"
    return None
