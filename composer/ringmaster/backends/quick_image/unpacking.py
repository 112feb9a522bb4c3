"""Turns an input's downloaded files into a folder that a build can use."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from ringmaster.backends.quick_image.lock import Pin
from ringmaster.backends.quick_image.packages import (
    EIGEN,
    LIBCXX,
    LWIP,
    MUSL,
    RUST,
    TEEC,
    U_BOOT,
    U_BOOT_TOOLS,
    WITH_PROGRAMS,
)
from ringmaster.backends.templates import render
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import CROSS, require
from ringmaster.base.output import File

PROGRAMS = "programs"
"""In the compiler's folder and the tools', the one to put in PATH."""
LIBRARY_FOLDERS = ("usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu")
TARGET_LIBRARIES = "usr/lib/aarch64-linux-gnu"
# The whole has 1.5GB.
_OF_LLVM = (
    *("--use-compress-program=xz -T0", "--wildcards", "--no-wildcards-match-slash"),
    *(f"*/{a}/{b}" for a in ("libcxx", "libcxxabi", "libunwind") for b in ("include", "src")),
    "*/libcxx/LICENSE.TXT",
)
# Nearly half of U-Boot's files are these, which no build for an i.MX reads.
_NOT_OF_U_BOOT = tuple(
    f"--exclude=*/{folder}"
    for folder in ("dts/upstream/Bindings", "dts/upstream/src/arm", "mbedtls/external", "lwip/lwip")
)
RUST_LIBRARY = "library"
"""In Rust's folder, the source of its standard library."""
HOST_CC = "rust-host-cc"
U_BOOT_HOST_CC = "u-boot-host-cc"

# These are only linked against. Among the libraries that programs load, they would hide the host's.
_HOST_SYSROOT = "sysroot"
_HOST_C_LIBRARY = ("libc6", "libc6-dev", "linux-libc-dev")


def unpack(
    name: str, files: Sequence[tuple[Pin, Path]], tree: Path, environment: Mapping[str, str]
) -> None:
    """A source package needs an `environment` that has the tools."""
    require({"dpkg-deb": "dpkg"})
    for position, (pin, file) in enumerate(files):
        is_apart = name in (RUST, U_BOOT_TOOLS) and pin.package in _HOST_C_LIBRARY
        folder = tree / _HOST_SYSROOT if is_apart else tree
        command: list[str | Path] = ["dpkg-deb", "--extract", file, folder]
        if pin.architecture == "source":
            # Upstream's archive comes first, and has one folder. Debian's patches may follow.
            command = ["tar", "-xf", file, "-C", tree, "--no-same-owner"]
            command.append(f"--strip-components={0 if position else 1}")
            command += {LIBCXX: _OF_LLVM, U_BOOT: _NOT_OF_U_BOOT}.get(name, ())
        if subprocess.run(command, env=environment).returncode:
            hint = "check that there is room there"
            raise RingmasterError(f"cannot unpack {pin} into {tree}", hint)
    if name == "linux-headers":
        _make_headers_movable(tree)
    elif name == EIGEN:
        (tree / "include").symlink_to("usr/include/eigen3")
    elif name == TEEC:
        (tree / "include").symlink_to("usr/include")
        (tree / "lib").symlink_to(TARGET_LIBRARIES)
    elif name in (MUSL, U_BOOT, LWIP):
        _apply_debians_patches(files[0][0], tree, environment)
    elif name == RUST:
        _arrange_rust(tree)
    elif name == U_BOOT_TOOLS:
        _wrap_with_host_compiler(tree, U_BOOT_HOST_CC, ("bison", "dtc", "flex", "mkimage"))
    elif name in WITH_PROGRAMS:
        _wrap_programs(tree)


def _wrap_programs(tree: Path) -> None:
    """Each program gets the libraries beside it, and the host's other programs don't."""
    (tree / PROGRAMS).mkdir()
    for path in (*tree.glob("bin/*"), *tree.glob("usr/bin/*")):
        program, wrapper = path.relative_to(tree), tree / PROGRAMS / path.name
        if path.name == "make":  # it would pass them on, and needs none
            wrapper.symlink_to(".." / program)
            continue
        text = render(
            "build/wrapper.sh",
            wrappers=PROGRAMS,
            libraries=LIBRARY_FOLDERS,
            program=program,
            cross=CROSS,
            is_compiler=re.fullmatch(rf"{CROSS}(gcc|g\+\+|cpp)(-\d+)?", path.name),
            options="",
        )
        File(text, executable=True).write(wrapper)


def _arrange_rust(tree: Path) -> None:
    """It keeps only the library of Rust's source, and wraps only what a build calls."""
    next(tree.glob("usr/src/rustc-*/library")).rename(tree / RUST_LIBRARY)
    for folder in ("usr/src", "usr/lib/rustlib/src", "usr/share"):
        shutil.rmtree(tree / folder)
    _wrap_with_host_compiler(tree, HOST_CC, ("cargo", "rustc"))


def _wrap_with_host_compiler(tree: Path, compiler: str, programs: Sequence[str]) -> None:
    sysroot = tree / _HOST_SYSROOT
    for link in [path for path in sysroot.rglob("*") if path.is_symlink()]:
        if (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(sysroot / target.relative_to("/"), link.parent))
    gcc = next(tree.glob("usr/bin/x86_64-linux-gnu-gcc-[0-9]*")).name
    own = f'--sysroot="$root/{_HOST_SYSROOT}" -B"$root/usr/bin" -L"$root/{LIBRARY_FOLDERS[1]}"'
    (tree / PROGRAMS).mkdir()
    for name, program in ({each: each for each in programs} | {compiler: gcc}).items():
        text = render(
            "build/wrapper.sh",
            wrappers=PROGRAMS,
            libraries=LIBRARY_FOLDERS,
            program=f"usr/bin/{program}",
            is_compiler=False,
            options=own if name == compiler else "",
        )
        File(text, executable=True).write(tree / PROGRAMS / name)


def _apply_debians_patches(pin: Pin, tree: Path, environment: Mapping[str, str]) -> None:
    patches = tree / "debian/patches"
    if not patches.parent.is_dir():
        hint = "delete its entry there, and it will get Debian's current version"
        raise RingmasterError(f"the lock file lacks Debian's patches for {pin}", hint)
    series = (patches / "series").read_text() if (patches / "series").exists() else ""
    for name in re.findall(r"^[^#\s]\S*", series, re.MULTILINE):
        command = ["patch", "-p1", "--force", "--fuzz=0", "--quiet", "-i", str(patches / name)]
        result = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True)
        if result.returncode:
            complaint = (result.stdout + result.stderr).strip()
            raise RingmasterError(f"cannot apply Debian's patch {name} to {pin}:\n{complaint}")


def _make_headers_movable(tree: Path) -> None:
    """Debian's Makefile includes another by an absolute path."""
    sources = tree / "usr/src"
    build, common = (next(sources.glob(f"linux-headers-*-{end}")) for end in ("arm64", "common"))
    (build / "Makefile").write_text(f"include $(CURDIR)/../{common.name}/Makefile\n")
    (tree / "build").symlink_to(build.relative_to(tree))
    (tree / "uapi").symlink_to(common.relative_to(tree) / "include/uapi")
