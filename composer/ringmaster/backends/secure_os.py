"""The secure OS's configuration."""

import os
import re
from collections.abc import Iterable

from ringmaster.backends.templates import render, rendered
from ringmaster.base.output import File
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.services import ServiceProgram
from ringmaster.plan.system import Plan

_CONFIG = ("config.c", "declared.h", "images.S", "kernel.ld", "stage2.S")


def secure_os_files(plan: Plan) -> dict[str, File]:
    return {name: rendered(plan, f"secure-os/{name}") for name in _CONFIG}


def source_copy(program: EnclavePlan | ServiceProgram) -> dict[str, File]:
    sources = program.sources
    markers = {f"{sources.root}/{name}.not-compiled": File(b"") for name in sources.only_included}
    return {name: File(data) for name, data in sources.files.items()} | markers


def program_copy(enclave: EnclavePlan) -> dict[str, File]:
    """With the files that sdk/sources.mk and sdk/rust/program.mk look for."""
    sources, files = enclave.sources, source_copy(enclave)
    if words := [*(f"-iwithprefixbefore{each}" for each in sources.searched), *enclave.cflags]:
        files[f"{sources.root}/ringmaster-options"] = options_file(words)
    if sources.package:
        files["ringmaster-package"] = File(os.fsencode(sources.root))
    if enclave.zone:
        text = render("enclave/zone.c", name=enclave.zone[0], data=enclave.zone[1])
        files[f"{enclave.sources.root}/ringmaster-time-zone.c"] = File(text)
    return files


def options_file(words: Iterable[str]) -> File:
    """For GCC's `@FILE`, in which any text stays one word."""
    escaped = (re.sub(rb"[\s\\'\"]", rb"\\\g<0>", os.fsencode(word)) for word in words)
    return File(b"".join(word + b"\n" for word in escaped))
