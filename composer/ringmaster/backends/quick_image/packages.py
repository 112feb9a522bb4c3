"""Which of Debian's packages make up each input of a build."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ringmaster.backends.quick_image import apt
from ringmaster.backends.quick_image.apt import BACKPORTS, HOST, STABLE, Archive
from ringmaster.backends.quick_image.lock import Pin

TOOLS = "tools"
COMPILER = "compiler"
QEMU = "qemu"
QEMU_LIBRARIES = "qemu-libraries"
MBEDTLS = "mbedtls"
MUSL = "musl"
CXX_COMPILER = "cxx-compiler"
LIBCXX = "libcxx"
EIGEN = "eigen"
GPU_FIRMWARE = "raspi-firmware"
RUST = "rust"
U_BOOT = "u-boot"
U_BOOT_TOOLS = "u-boot-tools"
DISK_TOOLS = "disk-tools"
TEEC = "teec"
GLIBC = "glibc"
LWIP = "lwip"

_TOOLS = (
    *("arm-trusted-firmware-tools", "bzip2", "libarchive-tools"),
    *("make", "mtools", "patch", "xz-utils"),
)
_COMPILER = ("gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross")
# With a C compiler of its own, since the two must be of one version.
_CXX_COMPILER = ("g++-aarch64-linux-gnu",)
# Debian 12's own QEMU 7.2 delivers timers milliseconds late on two cores.
_QEMU = "qemu-system-arm"
_RUST_SOURCE = "rust-web-src"
_U_BOOT_TOOLS = ("bison", "device-tree-compiler", "flex", "m4", "u-boot-tools")

# All of this is Debian 12's, and so runs on its C library or a later one. That alone is the host's.
_LIBRARY = re.compile(r"(?!libc6$)(lib|zlib).*")
_CROSS_TOOL = re.compile(r".*-(aarch64-linux-gnu|cross)")

_HOST_COMPILER = r"(?!lib[altub]+san\d)(lib|zlib|binutils|(gcc|cpp)-\d+$|linux-libc-dev).*"
# Build scripts and procedural macros run on the host, so Rust comes with a compiler for that too.
_RUST_NEEDS = re.compile(rf"{_HOST_COMPILER}|(rustc|cargo|rust)-.*")


class Input(NamedTuple):
    lists: apt.Lists
    resolve: Callable[[Archive], tuple[Pin, ...]]
    """Finds Debian's current versions."""


def _with_libraries(archive: Archive, packages: tuple[str, ...]) -> tuple[Pin, ...]:
    return tuple(
        pin
        for pin in archive.closure(packages)
        if pin.package in packages
        or _LIBRARY.fullmatch(pin.package)
        or _CROSS_TOOL.fullmatch(pin.package)
    )


def _qemu_libraries(archive: Archive) -> tuple[Pin, ...]:
    needed = archive.closure([_QEMU], BACKPORTS)
    return tuple(pin for pin in needed if _LIBRARY.fullmatch(pin.package))


def _rust(archive: Archive) -> tuple[Pin, ...]:
    needed = archive.closure(["rustc-web", "cargo-web", _RUST_SOURCE])
    kept = (pin for pin in needed if _RUST_NEEDS.fullmatch(pin.package))
    # The first stands for the entry in the bill of materials.
    return tuple(sorted(kept, key=lambda pin: pin.package != _RUST_SOURCE))


def _u_boot_tools(archive: Archive) -> tuple[Pin, ...]:
    """U-Boot compiles tools of its own, for the host."""
    needed = archive.closure([*_U_BOOT_TOOLS, "gcc", "libc6-dev"])
    return tuple(
        pin
        for pin in needed
        if pin.package in _U_BOOT_TOOLS or re.fullmatch(_HOST_COMPILER, pin.package)
    )


def _kernel_release(archive: Archive) -> str:
    """The backported kernel is built by Debian 12's compiler, as its modules must be."""
    image = archive.dependency("linux-image-arm64", "arm64", BACKPORTS, "linux-image-")
    return image.removeprefix("linux-image-").removesuffix("-arm64")


def _kernel(archive: Archive) -> tuple[Pin, ...]:
    return (archive.binary(f"linux-image-{_kernel_release(archive)}-arm64", "arm64", BACKPORTS),)


def _kernel_headers(archive: Archive) -> tuple[Pin, ...]:
    release = _kernel_release(archive)
    return (
        archive.binary(f"linux-headers-{release}-arm64", "arm64", BACKPORTS),
        archive.binary(f"linux-headers-{release}-common", HOST, BACKPORTS),
        archive.binary(f"linux-kbuild-{release}", HOST, BACKPORTS),
    )


def _teec(archive: Archive) -> tuple[Pin, ...]:
    return tuple(archive.binary(each, "arm64", STABLE) for each in ("libteec2", "optee-client-dev"))


def _binary(lists: apt.Lists, package: str, architecture: str, suite: str) -> Input:
    return Input(lists, lambda archive: (archive.binary(package, architecture, suite),))


def _source(package: str, *parts: str) -> Input:
    return Input(apt.TARGET_LISTS, lambda archive: tuple(archive.source(package, p) for p in parts))


INPUTS = {
    "tf-a": _source("arm-trusted-firmware", "orig"),
    MBEDTLS: _source("mbedtls", "orig"),
    "linux": Input(apt.TARGET_LISTS, _kernel),
    "linux-headers": Input(apt.TARGET_LISTS, _kernel_headers),
    "busybox": _binary(apt.TARGET_LISTS, "busybox-static", "arm64", STABLE),
    "liburing": _binary(apt.TARGET_LISTS, "liburing-dev", "arm64", STABLE),
    "libseccomp": _binary(apt.TARGET_LISTS, "libseccomp-dev", "arm64", STABLE),
    QEMU: _binary(apt.HOST_LISTS, _QEMU, HOST, BACKPORTS),
    # Debian's patches fix CVEs that upstream's release has.
    MUSL: _source("musl", "orig", "debian"),
    GPU_FIRMWARE: _binary(apt.FIRMWARE_LISTS, GPU_FIRMWARE, "all", STABLE),
    TOOLS: Input(apt.HOST_LISTS, lambda archive: _with_libraries(archive, _TOOLS)),
    COMPILER: Input(apt.HOST_LISTS, lambda archive: _with_libraries(archive, _COMPILER)),
    QEMU_LIBRARIES: Input(apt.HOST_LISTS, _qemu_libraries),
    CXX_COMPILER: Input(apt.HOST_LISTS, lambda archive: _with_libraries(archive, _CXX_COMPILER)),
    # The last release that supports GCC 12.
    LIBCXX: _source("llvm-toolchain-17", "orig"),
    EIGEN: _binary(apt.TARGET_LISTS, "libeigen3-dev", "all", STABLE),
    RUST: Input(apt.HOST_LISTS, _rust),
    U_BOOT: _source("u-boot", "orig", "debian"),
    U_BOOT_TOOLS: Input(apt.HOST_LISTS, _u_boot_tools),
    DISK_TOOLS: Input(apt.HOST_LISTS, lambda archive: _with_libraries(archive, ("e2fsprogs",))),
    TEEC: Input(apt.TARGET_LISTS, _teec),
    # The one that libteec was built for. It also runs what is linked with the compiler's older one.
    GLIBC: _binary(apt.TARGET_LISTS, "libc6", "arm64", STABLE),
    LWIP: _source("lwip", "orig", "debian"),
}
ON_DEMAND = (
    *(GPU_FIRMWARE, CXX_COMPILER, LIBCXX, EIGEN, RUST),
    *(U_BOOT, U_BOOT_TOOLS, DISK_TOOLS, TEEC, GLIBC, LWIP),
)
"""A lock file has these only once a build has needed them."""
WITH_PROGRAMS = (COMPILER, CXX_COMPILER, TOOLS, RUST, U_BOOT_TOOLS)
"""Those whose programs are in a build's PATH, in this order."""
