"""GNU coreutils from Debian's source, unchanged, as enclaves and as Linux programs.

Both kinds are linked from the same objects. Run by itself, this fills the cache.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from compilers import (
    ENCLAVE_COMPILER,
    MAKE,
    compiler_for_linux,
    folder_with_current_sdk,
    from_debian,
    run,
)
from ringmaster.backends.quick_image.apt import Archive
from ringmaster.base.host import cache_folder, progress
from ringmaster.base.output import exclusive

PROGRAMS = (
    *("base64", "basename", "cat", "chmod", "cksum", "comm", "cp", "cut", "date", "dd", "du"),
    *("expr", "factor", "head", "join", "ln", "ls", "mkdir", "mv", "numfmt", "od", "printf"),
    *("realpath", "rm", "rmdir", "seq", "sha512sum", "sort", "split", "stat", "tac", "tail"),
    *("tee", "touch", "tr", "truncate", "uniq", "wc"),
)

_CONFIGURE = ["--host=aarch64-linux-musl", "--disable-dependency-tracking", "CFLAGS=-O2"]


class Coreutils(NamedTuple):
    """Folders of programs."""

    enclaves: Path
    linux: Path


def built_coreutils(programs: Sequence[str] = PROGRAMS) -> Coreutils:
    source, for_linux = from_debian("coreutils", Archive.source), compiler_for_linux()
    with exclusive(cache_folder() / "coreutils"):
        folder = folder_with_current_sdk("coreutils", (source.name, for_linux, _CONFIGURE))
        objects, compiler = folder / "objects", str(folder / "sdk" / ENCLAVE_COMPILER)
        if not (objects / "configured").exists():
            _configure(source, objects, compiler)
        result = Coreutils(folder / "linked/enclaves", folder / "linked/linux")
        _link(programs, objects, [compiler], result.enclaves)
        _link(programs, objects, [*for_linux, "-s"], result.linux)
    return result


def _configure(source: Path, objects: Path, compiler: str) -> None:
    progress("building GNU coreutils, which is done once")
    shutil.rmtree(objects, ignore_errors=True)
    objects.mkdir()
    # Left to itself it would choose bash, which is slower to fork.
    shell = "CONFIG_SHELL=/bin/sh"
    run(["env", shell, source / "configure", *_CONFIGURE, f"CC={compiler}"], objects)
    # automake makes the generated headers only for `all`, which would build every program.
    (objects / "headers.mk").write_text("include Makefile\nheaders: $(BUILT_SOURCES)\n")
    run([*MAKE, "-f", "headers.mk", "headers"], objects)
    (objects / "configured").touch()


def _link(programs: Sequence[str], objects: Path, linker: list[str], destination: Path) -> None:
    targets = [objects / "src" / name for name in programs if not (destination / name).exists()]
    if not targets:
        return
    for target in targets:
        target.unlink(missing_ok=True)
    names = [target.relative_to(objects) for target in targets]
    run([*MAKE, f"CCLD={' '.join(linker)}", *names], objects)
    destination.mkdir(exist_ok=True)
    for target in targets:
        target.rename(destination / target.name)


if __name__ == "__main__":
    print(built_coreutils().enclaves)
