"""What a program for Linux needs of the image that it runs in."""

import io
import os
import posixpath
from typing import NamedTuple

MACHINE = "EM_AARCH64"


class Needs(NamedTuple):
    interpreter: str = ""
    libraries: tuple[str, ...] = ()
    search_path: tuple[str, ...] = ()
    machine: str = MACHINE


def needs_of(path: str, data: bytes) -> Needs | None:
    """None if it is neither a script nor an ELF file."""
    from elftools.common.exceptions import (
        ELFError,
    )  # with a DWARF reader, which `check` rarely needs
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile
    from elftools.elf.segments import InterpSegment

    if data.startswith(b"#!"):
        # Linux takes a carriage return for a part of the name.
        first_line = data[2:256].partition(b"\n")[0].replace(b"\t", b" ")
        return Needs(os.fsdecode(first_line.strip(b" ").partition(b" ")[0]))
    try:
        elf = ELFFile(io.BytesIO(data))
        segments = list(elf.iter_segments())
        loaders = [each.get_interp_name() for each in segments if isinstance(each, InterpSegment)]
        tags = [
            t for each in segments if isinstance(each, DynamicSegment) for t in each.iter_tags()
        ]
    except (ELFError, ValueError, OverflowError):
        return None
    folders = ":".join(vars(tag).get("runpath") or vars(tag).get("rpath", "") for tag in tags)
    for origin in ("$ORIGIN", "${ORIGIN}"):
        folders = folders.replace(origin, posixpath.dirname(path))
    libraries = tuple(vars(tag)["needed"] for tag in tags if "needed" in vars(tag))
    search_path = tuple(filter(None, folders.split(":")))
    return Needs("".join(loaders[:1]), libraries, search_path, str(elf.header.e_machine))
