"""compile_commands.json, from which an editor learns how each file of an enclave is compiled."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ringmaster.backends.quick_image.inputs import Inputs, obtain_inputs
from ringmaster.backends.quick_image.mbedtls import mbedtls_for_enclaves
from ringmaster.backends.quick_image.musl import built_musl
from ringmaster.backends.quick_image.packages import COMPILER, MBEDTLS, MUSL
from ringmaster.base.host import CROSS, cache_folder
from ringmaster.base.resources import DATA
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan

# Those of the SDK's flags that change what a file means.
_LANGUAGE = ("-std=gnu17", "-Wall", "-Werror=implicit-function-declaration", "-nostdinc")


def compilation_database(plan: Plan, lock_path: Path) -> bytes:
    enclaves = [each for each in plan.enclaves if each.sources.compiled]
    names = [COMPILER]
    if any(each.runtime.has_libc for each in enclaves):
        names.append(MUSL)
    if any(each.libraries for each in enclaves):
        names.append(MBEDTLS)
    inputs = obtain_inputs(cache_folder(), lock_path, names)
    query = [f"{CROSS}gcc", "-print-file-name=include"]
    own_headers = subprocess.check_output(query, env=inputs.environment, text=True).strip()
    entries = []
    for enclave in enclaves:
        command = [f"{CROSS}gcc", *_LANGUAGE, "-I.", *(f"-I{e}" for e in enclave.sources.searched)]
        command += [*_runtime_flags(enclave, inputs), f"-idirafter{own_headers}", *enclave.cflags]
        folder = os.path.abspath(enclave.folder)  # noqa: PTH100 (editors don't follow links)
        for name in enclave.sources.compiled:
            arguments = [*command, "-c", f"./{name}"]
            entries.append({"directory": folder, "file": name, "arguments": arguments})
    return json.dumps(entries, indent=2).encode() + b"\n"


def _runtime_flags(enclave: EnclavePlan, inputs: Inputs) -> Iterator[str]:
    folders = [DATA / "sdk/include", DATA / "abi"]
    if enclave.runtime.sdk_folder:
        folders.append(DATA / "sdk" / enclave.runtime.sdk_folder)
    if enclave.runtime.has_libc:
        musl = built_musl(cache_folder(), inputs)
        folders += [DATA / "sdk/posix/include", musl / "include"]
        if enclave.libraries:
            folders.append(mbedtls_for_enclaves(cache_folder(), inputs) / "include")
        yield "-D__ringmaster__"
    else:
        folders.append(DATA / "sdk/libc/include")
        yield from ("-ffreestanding", "-D_LIBC_LIMITS_H_")
    yield from (f"-isystem{folder}" for folder in folders)
