"""SQLite, Lua, libmodbus and Mosquitto from Debian's sources, unchanged, for enclaves and Linux.

Both kinds of program are linked from the same objects.
"""

import inspect
import re
import shutil
from collections.abc import Callable, Sequence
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
from ringmaster.base.host import CROSS, cache_folder, progress
from ringmaster.base.output import exclusive


class Program(NamedTuple):
    enclave: Path
    linux: Path


def _build_sqlite(tree: Path, compiler: str) -> None:
    run([*MAKE, "-f", "Makefile.linux-gcc", "TOP=.", "OPTS=", "sqlite3.c", "shell.c"], tree)
    # An enclave loads no library. To optimise so large a file would take most of a minute.
    flags = "CFLAGS=-O0 -DSQLITE_OMIT_LOAD_EXTENSION"
    run([*MAKE, "-f", "/dev/null", f"CC={compiler}", flags, "sqlite3.o", "shell.o"], tree)


def _build_lua(tree: Path, compiler: str) -> None:
    settings = [f"CC={compiler}", f"AR={CROSS}ar rcs", "RANLIB=true", "SYSCFLAGS=-DLUA_USE_POSIX"]
    run([*MAKE, *settings, "liblua.a", "lua.o"], tree / "src")


def _build_libmodbus(tree: Path, compiler: str) -> None:
    """Its archive has no `configure`, so this writes the two headers that it would."""
    parts = re.findall(r"version_(m\w+)\], \[(\d+)\]", (tree / "configure.ac").read_text())
    values = {f"_{part.upper()}": number for part, number in parts}
    values[""] = ".".join(values.values())
    template = (tree / "src/modbus-version.h.in").read_text()
    header = re.sub(r"@LIBMODBUS_VERSION(\w*)@", lambda found: values[found[1]], template)
    (tree / "src/modbus-version.h").write_text(header)
    features = (
        "ACCEPT4 DECL_TIOCM_RTS DECL_TIOCSRS485 GAI_STRERROR NETINET_IN_H NETINET_IP_H STRLCPY"
    )
    defined = ["_GNU_SOURCE", *(f"HAVE_{each}" for each in features.split())]
    (tree / "src/config.h").write_text("".join(f"#define {each} 1\n" for each in defined))
    run(
        [compiler, "-O2", "-I.", "-includeconfig.h", "-c", *sorted((tree / "src").glob("*.c"))],
        tree / "src",
    )


def _build_mosquitto(tree: Path, compiler: str) -> None:
    make = [*MAKE, f"CC={compiler}", f"AR={CROSS}ar", "CFLAGS=-O1", "WITH_TLS=no", "WITH_CJSON=no"]
    run([*make, "libmosquitto.a"], tree / "lib")
    # Without TLS, the broker still tests four of its fields. These others are zero, as they'd be.
    absent = "-Dcafile=sock_count -Dcapath=client_count -Dcertfile=mount_point -Dkeyfile=socks"
    run([*make, f"CPPFLAGS={absent}", "mosquitto"], tree / "src")


_BUILDS: dict[str, Callable[[Path, str], None]] = {
    "sqlite3": _build_sqlite,
    "lua5.4": _build_lua,
    "libmodbus": _build_libmodbus,
    "mosquitto": _build_mosquitto,
}


def built_program(
    package: str, name: str, parts: Sequence[str], main: Path | None = None, headers: str = "."
) -> Program:
    """`parts` are patterns for what to link of the built package. `main` is a source of ours."""
    source, for_linux = from_debian(package, Archive.source), compiler_for_linux()
    recipe = inspect.getsource(_BUILDS[package])
    with exclusive(cache_folder() / "libraries"):
        folder = folder_with_current_sdk("libraries", for_linux)
        tree, compiler = folder / source.name, str(folder / "sdk" / ENCLAVE_COMPILER)
        stamp = tree / "built"
        if not stamp.exists() or stamp.read_text() != recipe:
            progress(f"building {package}, which is done once")
            shutil.rmtree(tree, ignore_errors=True)
            shutil.copytree(source, tree, symlinks=True)
            _BUILDS[package](tree, compiler)
            stamp.write_text(recipe)
        objects = [path for pattern in parts for path in sorted(tree.glob(pattern))]
        if main:
            objects.insert(0, folder / f"{name}.o")
            flags = ["-O2", "-Wall", "-Wextra", "-Werror", f"-isystem{tree / headers}"]
            run([compiler, *flags, "-c", main, "-o", objects[0]], folder)
        program = Program(folder / "linked" / f"{name}.elf", folder / "linked" / name)
        run([compiler, *objects, "-o", program.enclave], folder)
        run([*for_linux, "-s", *objects, "-o", program.linux], folder)
    return program


def sqlite_shell() -> Program:
    return built_program("sqlite3", "sqlite3", ["shell.o", "sqlite3.o"])


def lua_interpreter() -> Program:
    return built_program("lua5.4", "lua", ["src/lua.o", "src/liblua.a"])


def with_libmodbus(main: Path) -> Program:
    return built_program("libmodbus", main.stem, ["src/*.o"], main, "src")


def with_libmosquitto(main: Path) -> Program:
    return built_program("mosquitto", main.stem, ["lib/libmosquitto.a"], main, "include")


def mosquitto_broker() -> Program:
    return built_program("mosquitto", "mosquitto", ["src/*.o"])
