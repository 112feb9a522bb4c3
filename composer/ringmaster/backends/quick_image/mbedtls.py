"""Mbed TLS, for `libraries: [mbedtls]`. Each function gives a folder with include/ and lib/."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ringmaster.backends.quick_image.inputs import Inputs
from ringmaster.backends.quick_image.musl import built_musl, sdk_sources
from ringmaster.backends.quick_image.once import built_once
from ringmaster.backends.quick_image.packages import COMPILER, MBEDTLS
from ringmaster.base.host import CROSS
from ringmaster.base.output import component_files, fingerprint

_SETTINGS = "sdk/posix/mbedtls"
_PROBES = "sdk/probes.mk"


def mbedtls_for_enclaves(cache: Path, inputs: Inputs) -> Path:
    musl_build = built_musl(cache, inputs)
    tools = [f"CC={CROSS}gcc", f"AR={CROSS}ar", f"LIBC_HEADERS={musl_build}/include"]
    flags = f"-O2 -g -ffile-prefix-map={musl_build}=musl"
    return _built(cache, inputs, inputs.folders[COMPILER].name, tools, flags)


def mbedtls_for_services(cache: Path, inputs: Inputs) -> Path:
    tools = [f"CC={CROSS}gcc", f"AR={CROSS}ar"]
    return _built(cache, inputs, inputs.folders[COMPILER].name, tools, "-O2 -g")


def mbedtls_for_this_machine(cache: Path, inputs: Inputs) -> Path:
    """Unoptimised, as the rest of `native` is."""
    compiler = Path(shutil.which("cc") or "").stat()
    return _built(cache, inputs, (compiler.st_size, compiler.st_mtime_ns), ["CC=cc"], "-O0 -g")


def _built(cache: Path, inputs: Inputs, compiler: object, tools: Sequence[str], flags: str) -> Path:
    source = inputs.folders[MBEDTLS]

    def arguments(folder: Path) -> list[str]:
        maps = f"-ffile-prefix-map={source}=mbedtls -ffile-prefix-map={folder}=."
        return [
            *("-C", f"{folder}/src/{_SETTINGS}", "install", *tools, f"CFLAGS={flags} {maps}"),
            *(f"MBEDTLS={source}", f"O={folder}/objects", f"DESTDIR={folder}", "sdkdir="),
        ]

    files = dict(component_files(_SETTINGS)) | {_PROBES: sdk_sources()[_PROBES]}
    key = source.name, compiler, tools, flags, fingerprint(files)
    folder = built_once("Mbed TLS", cache / "mbedtls", key, files, arguments, inputs.environment)
    return folder / "posix"
