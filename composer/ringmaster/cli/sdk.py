import os
import shlex
from pathlib import Path

import click

from ringmaster.backends.compose import unfit_for_bitbake
from ringmaster.backends.quick_image.sdk import can_have_cxx, write_sdk
from ringmaster.base.host import CROSS, progress
from ringmaster.base.text import only_if
from ringmaster.cli import options

_HOW_TO_USE = """\
wrote {folder}; to link a program for `runtime: posix`, and name it as `binary`:
  make       make {compilers}
  autotools  ./configure --host=aarch64-linux-musl {compilers}
  CMake      cmake -B build --toolchain {toolchain}
  Mbed TLS   add -lmbedtls -lmbedx509 -lmbedcrypto
for `runtime: ring`:
  make -f {rules} CC={cross}gcc OBJCOPY={cross}objcopy SOURCE=FOLDER NAME=NAME
both take {cross}gcc from PATH; for the one that `build` uses:
  export PATH={programs}:$PATH"""


@click.command()
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.argument("file", type=options.FILE, required=False)
@options.lock
@click.option("--c-only", is_flag=True, help="Leave out C++, which is slow to fetch and build.")
def sdk(folder: Path, file: Path | None, lock: Path | None, c_only: bool) -> None:
    """Write the compiler wrappers and libraries for your own make, CMake or autotools project.

    With FILE or --lock, the compilers and libraries have the versions in that lock file, and
    otherwise Debian's current ones.
    """
    if not c_only and not can_have_cxx():
        progress("note: leaving out C++, which RINGMASTER_INPUTS doesn't have")
        c_only = True
    folders = write_sdk(folder, lock or (file and file.with_suffix(".lock")), with_cxx=not c_only)
    places = {
        "CC": "posix/bin/ringmaster-cc",
        "CXX": "posix/bin/ringmaster-c++",
        "toolchain": "posix/toolchain.cmake",
        "rules": "sdk/enclave.mk",
    }
    paths = {key: shlex.quote(os.path.realpath(folder / name)) for key, name in places.items()}
    paths["compilers"] = f"CC={paths['CC']}" + only_if(not c_only, f" CXX={paths['CXX']}")
    programs = os.pathsep.join(map(str, folders))
    click.echo(_HOW_TO_USE.format(folder=folder, cross=CROSS, programs=programs, **paths))
    if symbols := unfit_for_bitbake(folder):
        warning = f"warning: make and configure may not take {symbols!r} in a path as text"
        click.echo(f"{warning}\nhelp: move the folder to a plainer path", err=True)
