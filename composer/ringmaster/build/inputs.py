"""What a build takes from Debian, kept unpacked in the user's cache.

An entry is named after the hashes of its files and appears by a rename, so it is whole or absent,
and any number of builds can read it.
"""

import hashlib
import platform
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ringmaster.build.apt import BACKPORTS, HOST, STABLE, Archive, Unreachable
from ringmaster.build.host import progress, require
from ringmaster.build.lock import Lock, Pin, read_lock, write_lock
from ringmaster.errors import RingmasterError, UsageError
from ringmaster.output import exclusive

NAMES = ("tf-a", "linux", "linux-headers", "busybox", "liburing", "qemu")
FOR_SIGNING = "mbedtls"
FOR_POSIX = "musl"
FOR_SD_CARD = "raspi-firmware"

_FRESH_SECONDS = 86_400


@dataclass(frozen=True)
class Inputs:
    folders: dict[str, Path]
    pins: dict[str, tuple[Pin, ...]] = field(default_factory=dict)

    @property
    def kernel(self) -> Path:
        for path in self.folders["linux"].glob("boot/vmlinuz-*"):
            return path
        hint = "delete that folder, and it will be fetched again"
        raise RingmasterError(f"{self.folders['linux']} has no kernel", hint)


def obtain_inputs(
    cache: Path, lock_path: Path, signing: bool = False, posix: bool = False, sd_card: bool = False
) -> Inputs:
    """Honours the lock file, or writes one. It uses the network only for what the cache lacks.

    A lock that has no entry for Mbed TLS gains one. Signing needs nothing more. Only with `posix`
    is musl fetched, or added to a lock, and only with `sd_card` the Raspberry Pi's firmware.
    """
    optional = [FOR_POSIX] * posix + [FOR_SD_CARD] * sd_card
    return _obtain(cache, lock_path, (*NAMES, FOR_SIGNING, *optional))


def obtain_musl(cache: Path, lock_path: Path | None) -> Path:
    """Its source, and nothing else. With no lock file, it has Debian's current version."""
    return _obtain(cache, lock_path, (FOR_POSIX,)).folders[FOR_POSIX]


def obtain_mbedtls(cache: Path, lock_path: Path | None) -> Path:
    """Likewise."""
    return _obtain(cache, lock_path, (FOR_SIGNING,)).folders[FOR_SIGNING]


def _obtain(cache: Path, lock_path: Path | None, names: tuple[str, ...]) -> Inputs:
    if platform.machine() != "x86_64":
        raise UsageError("the quick build needs an x86-64 host", "use `compose` and kas")
    archive = Archive(cache / "apt")
    existing = read_lock(lock_path) if lock_path else None
    lock = existing or _current_versions(cache, archive)
    if missing := [name for name in NAMES if name not in lock.inputs]:
        hint = "restore it, or delete it to use Debian's current versions"
        raise RingmasterError(f"{lock_path} has no entry for {', '.join(missing)}", hint)
    if FOR_SIGNING not in lock.inputs:
        with exclusive(cache / "apt"):
            added = {FOR_SIGNING: (archive.source("mbedtls"),)}
        lock = Lock(format=1, inputs=lock.inputs | added)
    if FOR_POSIX in names and FOR_POSIX not in lock.inputs:
        current = _current_versions(cache, archive).inputs
        with exclusive(cache / "apt"):
            musl = current.get(FOR_POSIX) or _musl(archive)
        lock = Lock(format=1, inputs=lock.inputs | {FOR_POSIX: musl})
    archives = {FOR_SD_CARD: archive.of_firmware()}
    if FOR_SD_CARD in names and FOR_SD_CARD not in lock.inputs:
        firmware = _current_firmware(cache, archives[FOR_SD_CARD])
        lock = Lock(format=1, inputs=lock.inputs | firmware.inputs)
    pins = {name: lock.inputs[name] for name in names}
    folders = {n: obtain_entry(cache, archives.get(n, archive), n, pins[n]) for n in pins}
    if lock_path and lock != existing:
        write_lock(lock_path, lock)
        progress(f"wrote {lock_path}")
    return Inputs(folders, pins)


def _current_versions(cache: Path, archive: Archive) -> Lock:
    return _as_of_today(cache / "current.lock", {FOR_SIGNING, FOR_POSIX}, lambda: _resolve(archive))


def _current_firmware(cache: Path, archive: Archive) -> Lock:
    def resolve() -> Lock:
        return Lock(format=1, inputs={FOR_SD_CARD: (archive.binary(FOR_SD_CARD, "all", STABLE),)})

    return _as_of_today(cache / "firmware.lock", {FOR_SD_CARD}, resolve)


def _as_of_today(seen: Path, needed: set[str], resolve: Callable[[], Lock]) -> Lock:
    """Debian's versions or, offline, those last seen."""
    with exclusive(seen.with_name("apt")):
        last = read_lock(seen)
        is_whole = last and needed <= last.inputs.keys()
        if last and is_whole and time.time() - seen.stat().st_mtime < _FRESH_SECONDS:
            return last
        try:
            lock = resolve()
        except Unreachable:
            if not last:
                raise
            progress("the mirror can't be reached: using the versions in the cache")
            return last
        write_lock(seen, lock)
        return lock


def _resolve(archive: Archive) -> Lock:
    # The backported kernel is built by Debian 12's compiler, as its modules must be.
    image = archive.dependency("linux-image-arm64", "arm64", BACKPORTS, "linux-image-")
    release = image.removeprefix("linux-image-").removesuffix("-arm64")
    return Lock(
        format=1,
        inputs={
            "tf-a": (archive.source("arm-trusted-firmware"),),
            FOR_SIGNING: (archive.source("mbedtls"),),
            "linux": (archive.binary(image, "arm64", BACKPORTS),),
            "linux-headers": (
                archive.binary(f"linux-headers-{release}-arm64", "arm64", BACKPORTS),
                archive.binary(f"linux-headers-{release}-common", HOST, BACKPORTS),
                archive.binary(f"linux-kbuild-{release}", HOST, BACKPORTS),
            ),
            "busybox": (archive.binary("busybox-static", "arm64", STABLE),),
            "liburing": (archive.binary("liburing-dev", "arm64", STABLE),),
            # Debian 12's own QEMU 7.2 delivers timers milliseconds late on two cores.
            "qemu": (archive.binary("qemu-system-arm", HOST, BACKPORTS),),
            FOR_POSIX: _musl(archive),
        },
    )


def _musl(archive: Archive) -> tuple[Pin, ...]:
    """Debian's patches fix CVEs that upstream's last release has."""
    return archive.source("musl"), archive.source("musl", "debian")


def obtain_entry(cache: Path, archive: Archive, name: str, pins: tuple[Pin, ...]) -> Path:
    digest = hashlib.sha256(repr(pins).encode()).hexdigest()
    folder = cache / "inputs" / f"{name}-{digest[:24]}"
    if not folder.exists():
        with exclusive(cache / "apt"):
            _fetch(archive, name, pins, folder)
    return folder


def _fetch(archive: Archive, name: str, pins: tuple[Pin, ...], folder: Path) -> None:
    if folder.exists():
        return  # another build fetched it while this one waited
    scratch = folder.with_name("partial")
    shutil.rmtree(scratch, ignore_errors=True)
    tree = scratch / "tree"
    tree.mkdir(parents=True)
    for pin in pins:
        downloads = scratch / f"{pin.package}_{pin.version}"
        if not downloads.exists():  # a source package's archives come together
            progress(f"fetching {pin}")
            downloads.mkdir()
            archive.download(pin, downloads)
        _unpack(pin, _verified(pin, downloads), tree)
    if name == "linux-headers":
        _make_headers_movable(tree)
    if name == FOR_POSIX:
        _apply_debians_patches(pins[0], tree)
    tree.rename(folder)
    shutil.rmtree(scratch)


def _verified(pin: Pin, downloads: Path) -> Path:
    for path in downloads.iterdir():
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == pin.sha256:
                return path
    raise RingmasterError(
        f"the mirror's {pin} doesn't have the SHA-256 that the lock file gives",
        "find out which of the two has changed before you delete the lock file",
    )


def _unpack(pin: Pin, file: Path, tree: Path) -> None:
    command: list[str | Path] = ["dpkg-deb", "--extract", file, tree]
    if pin.architecture == "source":
        command = ["tar", "-xf", file, "-C", tree, "--no-same-owner"]
        command += ["--strip-components=1"] * (".debian.tar." not in file.name)
    if subprocess.run(command, check=False).returncode:
        raise RingmasterError(f"cannot unpack {pin}", f"check that there is room in {tree}")


def _apply_debians_patches(pin: Pin, tree: Path) -> None:
    require({"patch": "patch"})
    patches = tree / "debian/patches"
    if not patches.parent.is_dir():
        hint = "delete its entry there, and it will get Debian's current version"
        raise RingmasterError(f"the lock file lacks Debian's patches for {pin}", hint)
    series = (patches / "series").read_text() if (patches / "series").exists() else ""
    for name in re.findall(r"^[^#\s]\S*", series, re.MULTILINE):
        command = ["patch", "-p1", "--force", "--fuzz=0", "--quiet", "-i", str(patches / name)]
        result = subprocess.run(command, cwd=tree, capture_output=True, text=True, check=False)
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
