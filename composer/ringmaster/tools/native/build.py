"""Compiles enclaves for this machine, with one library that knows their whole system."""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ringmaster.backends.quick_image.cargo_messages import cargo_hint, with_users_paths
from ringmaster.backends.quick_image.headers import header_hint
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.backends.quick_image.mbedtls import mbedtls_for_this_machine
from ringmaster.backends.quick_image.musl import sdk_sources
from ringmaster.backends.quick_image.packages import EIGEN, MBEDTLS
from ringmaster.backends.secure_os import options_file, program_copy
from ringmaster.backends.templates import rendered
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import cache_folder, plain_environment, require, supervised
from ringmaster.base.output import File, claim, component_files, under
from ringmaster.base.text import visible
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan
from ringmaster.platform.languages.cxx import CXX
from ringmaster.tools.native.protocol import device_variable
from ringmaster.tools.native.rust import cargo_command

Sanitizer = Literal["address", "thread"]

_TOOLS = {"cc": "gcc", "make": "make", "/usr/include/liburing.h": "liburing-dev"}
_STOPPING = "-fno-sanitize-recover=all -fno-omit-frame-pointer"
_SANITIZER_FLAGS = {
    None: "",
    "address": f"-fsanitize=address,undefined {_STOPPING}",
    # GCC warns of the library's fences, which order only what Linux sees.
    "thread": f"-fsanitize=thread,undefined {_STOPPING} -Wno-tsan",
}
_OPENING_CALLS = ("open", "open64", "openat", "openat64", "fopen", "fopen64")


def has_source(enclave: EnclavePlan) -> bool:
    return bool(enclave.sources.files) and not enclave.is_binary


def program_name(enclave: EnclavePlan) -> str:
    """The library tells by this which enclave a process is."""
    return f"{enclave.slug}.elf"


def build_programs(
    plan: Plan,
    enclaves: Sequence[EnclavePlan],
    folder: Path,
    sanitizer: Sanitizer | None,
    lock_path: Path | None,
) -> dict[str, Path]:
    """By enclave. make works in the folder, on copies, and so meets none of the user's paths."""
    has_cxx = any(each.language == CXX.name for each in enclaves)
    require(_TOOLS | ({"c++": "g++"} if has_cxx else {}))
    make = ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", "-f", "ringmaster/sdk/host.mk"]
    common = [
        "O=.",
        "TABLES=tables.c",
        f"CFLAGS=-O0 -g @paths.options {_SANITIZER_FLAGS[sanitizer]}",
    ]
    with claim(folder) as output:
        output.publish(_files(plan, enclaves))
        for enclave in enclaves:
            variables = [*common, *_make_variables(enclave, lock_path)]
            if enclave.sources.package:
                _run_build([*make, *common, "library"], enclave, folder)
                _run_build(cargo_command(enclave, variables, folder, lock_path), enclave, folder)
            else:
                _run_build([*make, *variables], enclave, folder)
    return {each.name: folder.resolve() / program_name(each) for each in enclaves}


def _copy_of(enclave: EnclavePlan) -> str:
    return f"sources/{enclave.slug}/{enclave.sources.root}"


def _files(plan: Plan, enclaves: Sequence[EnclavePlan]) -> dict[str, File]:
    files = under("ringmaster/", sdk_sources() | dict(component_files("secure-os")))
    tables = {feature.name: feature.tables for feature in plan.features}
    files["tables.c"] = rendered(
        plan, "native/tables.c", tables=tables, program_of=program_name, variable_of=device_variable
    )
    for enclave in enclaves:
        # This machine has its own time zones, and may have another processor.
        portable = tuple(flag for flag in enclave.cflags if not flag.startswith("-m"))
        copy = program_copy(replace(enclave, zone=None, cflags=portable))
        files |= under(f"sources/{enclave.slug}/", copy)
    # So that gdb and the sanitizers name the user's files. In a file, any path stays one word.
    renamings = (f"-ffile-prefix-map={_copy_of(e)}={os.path.realpath(e.folder)}" for e in enclaves)
    # gcc splits each at its last equals sign.
    files["paths.options"] = options_file(each for each in renamings if each.count("=") == 2)
    return files


def _link_options(enclave: EnclavePlan) -> list[str]:
    """Even a program that never calls the library must have it, to start with the others."""
    options = ["-Wl,-u,rm_syscall"]
    if enclave.runtime.has_libc:
        options += ["-Wl,--no-as-needed", "-lm"]
        if enclave.first_device is not None:
            options += (f"-Wl,--wrap={call}" for call in _OPENING_CALLS)
    return options


def _make_variables(enclave: EnclavePlan, lock_path: Path | None) -> list[str]:
    variables = [f"SOURCE={_copy_of(enclave)}", f"NAME={program_name(enclave)}"]
    variables.append(f"LDFLAGS={' '.join(_link_options(enclave))}")
    cache, headers = cache_folder(), []
    if "eigen" in enclave.libraries:
        headers.append(obtain_inputs(cache, lock_path, [EIGEN]).folders[EIGEN])
    if "mbedtls" in enclave.libraries:
        built = mbedtls_for_this_machine(cache, obtain_inputs(cache, lock_path, [MBEDTLS]))
        headers.append(built)
        variables.append(f"LDLIBS=-L{built}/lib {enclave.link_options}")
    if headers:
        variables.append(f"CPPFLAGS={' '.join(f'-isystem {each}/include' for each in headers)}")
    return variables


def _run_build(command: Sequence[str], enclave: EnclavePlan, folder: Path) -> None:
    with supervised(command, cwd=folder, env=plain_environment(), stderr=subprocess.PIPE) as child:
        said = os.fsdecode(child.communicate()[1])
    said = with_users_paths(said, enclave)
    for line in (line for line in said.splitlines() if not line.startswith("make: *")):
        print(visible(line.replace(f"{_copy_of(enclave)}/", f"{enclave.folder}/")), file=sys.stderr)
    if child.returncode:
        lines = os.fsencode(said).splitlines()
        hints = (header_hint(line, enclave.runtime, enclave.libraries) for line in lines)
        if enclave.sources.package:
            hints = (cargo_hint(line) for line in lines)
        message = f"the build of `{enclave.name}` failed, as shown above"
        raise RingmasterError(message, next(filter(None, hints), None))
