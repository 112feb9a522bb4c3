"""compile_commands.json, from which an editor learns how each file of an enclave is compiled."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from ringmaster.backends.quick_image.dependencies import DEPENDENCIES, dependencies_of, inputs_for
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.backends.quick_image.packages import COMPILER
from ringmaster.base.host import CROSS, cache_folder
from ringmaster.base.resources import DATA
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan
from ringmaster.platform.languages.c import C
from ringmaster.platform.languages.cxx import CXX

# Those of the SDK's flags that change what a file means.
_C = (f"{CROSS}gcc", "-std=gnu17", "-Werror=implicit-function-declaration")
_CXX = (f"{CROSS}g++", "-std=gnu++17")
_WITHOUT_HEADERS = ("libcxx",)


def compilation_database(plan: Plan, lock_path: Path) -> bytes:
    enclaves = [each for each in plan.enclaves if each.language in (C.name, CXX.name)]
    enclaves = [each for each in enclaves if each.sources.compiled]
    cache, names = cache_folder(), dependencies_of(enclaves)
    inputs = obtain_inputs(cache, lock_path, [COMPILER, *inputs_for(names)])
    folders = {n: DEPENDENCIES[n].folder(cache, inputs) for n in names if n not in _WITHOUT_HEADERS}
    query = [f"{CROSS}gcc", "-print-file-name=include"]
    own_headers = subprocess.check_output(query, env=inputs.environment, text=True).strip()
    entries = []
    for enclave in enclaves:
        folder = os.path.abspath(enclave.folder)  # noqa: PTH100 (editors don't follow links)
        searched = [f"-I{each}" for each in (".", *enclave.sources.searched)]
        for name in enclave.sources.compiled:
            is_cxx = name.endswith(CXX.compiled)
            arguments = [*(_CXX if is_cxx else _C), "-Wall", "-nostdinc", *searched]
            arguments += _runtime_flags(enclave, is_cxx)
            arguments += [f"-isystem{each}" for each in _headers(enclave, is_cxx, folders)]
            arguments += [f"-idirafter{own_headers}", *_own_flags(enclave, is_cxx)]
            arguments += ["-c", f"./{name}"]
            entries.append({"directory": folder, "file": name, "arguments": arguments})
    return json.dumps(entries, indent=2).encode() + b"\n"


def _own_flags(enclave: EnclavePlan, is_cxx: bool) -> list[str]:
    """Of the flags for the other language, clang objects only to its standard."""
    return [e for e in enclave.cflags if not e.startswith("-std=") or ("++" in e) == is_cxx]


def _runtime_flags(enclave: EnclavePlan, is_cxx: bool) -> tuple[str, ...]:
    if enclave.runtime.has_libc:
        return ("-D__ringmaster__",)
    return ("-fno-exceptions", "-fno-rtti") if is_cxx else ("-ffreestanding", "-D_LIBC_LIMITS_H_")


def _headers(enclave: EnclavePlan, is_cxx: bool, built: Mapping[str, Path]) -> Iterator[Path]:
    yield from (DATA / "sdk/include", DATA / "abi")
    if enclave.runtime.sdk_folder:
        yield DATA / "sdk" / enclave.runtime.sdk_folder
    yield from (built[name] / "include" for name in enclave.libraries)
    if is_cxx:
        yield built["libcxx-headers"] / "include"
    if enclave.runtime.has_libc:
        yield from (DATA / "sdk/posix/include", built["musl"] / "include")
    elif is_cxx:
        yield built["libm"] / "libc-include"
    else:
        yield from (DATA / "sdk/libc/include", DATA / "sdk/libc/ring")
        if "libm" in enclave.dependencies:
            yield built["libm"] / "include"
