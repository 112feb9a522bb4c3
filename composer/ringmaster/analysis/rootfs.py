"""What is in Linux's file system before a description adds to it, under either builder."""

import functools
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from ringmaster.base.text import slug
from ringmaster.model.board import Board
from ringmaster.model.linux_side import ROOT_USER, Proxy, Service
from ringmaster.model.unknown import known
from ringmaster.project.project import Project
from ringmaster.syntax.node import Place

STREAMS = ("stdin", "stdout", "stderr")


def _paths(text: str) -> tuple[PurePosixPath, ...]:
    return tuple(map(PurePosixPath, text.split()))


# Yocto's images have these links, or some of them.
_LINKS = {f"/{name}": f"/usr/{name}" for name in ("bin", "sbin", "lib")}
_LINKS |= {"/var/run": "/run", "/var/lock": "/run/lock"}
_FROM_THE_KERNEL = _paths("/dev /proc /sys")
_OPEN_TO_ALL = _paths("/tmp /var/tmp")
_EMPTY_AT_BOOT = (*_FROM_THE_KERNEL, *_OPEN_TO_ALL, *_paths("/run /var/log /var/volatile"))
_OFF_THE_ROOT = (*_EMPTY_AT_BOOT, *_paths("/var/lib"))
_FOLDERS = _paths(
    "/boot /etc/default /etc/init.d /etc/systemd/system /home/root /media /mnt /opt /root /run/lock"
    " /srv /usr/bin /usr/lib/modules /usr/libexec /usr/local /usr/sbin /usr/share /var/cache"
    " /var/lib /var/spool"
)
STANDARD_FOLDERS = frozenset(
    each for path in (*_FOLDERS, *_EMPTY_AT_BOOT) for each in (path, *path.parents)
)
_STARTING_FILES = _paths(
    "/init /usr/bin/busybox /usr/bin/sh /usr/sbin/init /etc/passwd /etc/group /etc/shadow"
    " /usr/lib/modules/ringmaster.ko /usr/bin/ringmaster-proxy"
)


@functools.cache
def resolved(text: str) -> PurePosixPath:
    path = PurePosixPath(text)
    for link, target in _LINKS.items():
        if path.is_relative_to(link):
            return target / path.relative_to(link)
    return path


@functools.cache
def folders_of(path: str) -> frozenset[PurePosixPath]:
    """The path itself, and each folder that it lies in."""
    return frozenset((resolved(path), *resolved(path).parents))


def _is_in(path: str, folders: tuple[PurePosixPath, ...]) -> bool:
    return not folders_of(path).isdisjoint(folders)


def is_empty_at_boot(path: str) -> bool:
    return _is_in(path, _EMPTY_AT_BOOT)


def is_from_the_kernel(path: str) -> bool:
    return _is_in(path, _FROM_THE_KERNEL)


def initramfs_room(board: Board) -> int:
    """Linux holds it twice while it unpacks it, and lets its files fill only half of the RAM."""
    ram = board.memory.normal
    start, kernel = board.linux.initramfs_address, board.linux.kernel_address
    return min(ram.size // 3, (kernel if kernel > start else ram.end) - start)


def service_script(name: str) -> str:
    return f"ringmaster-service-{slug(name)}"


def service_program(name: str) -> str:
    """Where a service's `source` is installed. In PATH, it could clash with a package's program."""
    return f"/usr/libexec/ringmaster/{slug(name)}"


def service_command(name: str, services: Mapping[str, Service]) -> tuple[str, ...]:
    """A service may also run another's program, by that one's name."""
    word, *arguments = services[name].command or (name,)
    is_built = word in services and services[word].source
    return service_program(word) if is_built else word, *arguments


def starting_files(project: Project) -> Iterator[PurePosixPath]:
    yield from _STARTING_FILES
    for name, service in (known(lambda: project.system.linux.services) or {}).items():
        yield PurePosixPath("/etc/init.d", service_script(name))
        if service.if_known("source"):
            yield PurePosixPath(service_program(name))
    enclaves = known(lambda: project.system.enclaves) or {}
    for index, (name, enclave) in enumerate(enclaves.items()):
        yield PurePosixPath(f"/etc/init.d/ringmaster-{slug(name)}")
        if enclave.if_known("start") == "proxy":
            yield PurePosixPath(f"/usr/lib/ringmaster/programs/{index}.elf")


def is_open_to_all(path: str) -> bool:
    return _is_in(path, _OPEN_TO_ALL)


def writable_paths(proxy: Proxy) -> tuple[str, ...]:
    named = *proxy.write, *proxy.sealed
    return named if proxy.directory == "/" else (proxy.directory, *named)


def is_on_the_root(path: str) -> bool:
    """`/` and `/var` grant whatever below them can be written."""
    return str(resolved(path)) not in ("/", "/var") and not _is_in(path, _OFF_THE_ROOT)


def written_on_the_root(proxy: Proxy) -> Iterator[tuple[Place, str]]:
    """The paths that a read-only root would refuse it, each with its place in the section."""
    named: dict[Place, str] = {(k,): getattr(proxy, k) for k in ("directory", "stdout", "stderr")}
    for key in ("write", "sealed"):
        named |= {(key, index): path for index, path in enumerate(getattr(proxy, key))}
    named.update(proxy.unix_sockets("listen").items())
    for place, path in named.items():
        if is_on_the_root(path):
            yield place, path


def has_real_tmp(proxy: Proxy) -> bool:
    named = (*proxy.read, *writable_paths(proxy), *proxy.unix_sockets().values())
    return "/" in proxy.write or any(_is_in(path, _paths("/tmp")) for path in named)


def owned_folder(proxy: Proxy) -> PurePosixPath | None:
    """The folder that its user is given."""
    folder = resolved(proxy.directory)
    return None if proxy.user == ROOT_USER or folder in STANDARD_FOLDERS else folder


def is_opened_by_user(proxy: Proxy, stream: str) -> bool:
    """Where an enclave could have left a link, a launcher must not follow it."""
    if is_open_to_all(stream):
        return True
    if is_from_the_kernel(stream):
        return False
    folders = map(resolved, writable_paths(proxy))
    # Its user is given no standard folder, and so can leave nothing there.
    is_root = proxy.user == ROOT_USER
    return _is_in(stream, tuple(f for f in folders if is_root or f not in STANDARD_FOLDERS))


def launcher_directory(proxy: Proxy) -> str:
    """Inside another path that the enclave writes, only the proxy can safely make and enter it."""
    parent = str(PurePosixPath(proxy.directory).parent)
    return (
        "/"
        if _is_in(parent, tuple(map(resolved, (*proxy.write, *proxy.sealed))))
        else proxy.directory
    )


def folders_needed(proxy: Proxy) -> list[str]:
    """Those that root must make before it starts."""
    outputs = (each for each in (proxy.stdout, proxy.stderr) if not is_opened_by_user(proxy, each))
    wanted = {launcher_directory(proxy), *(str(PurePosixPath(each).parent) for each in outputs)}
    return sorted(path for path in wanted if path != "/" and not is_from_the_kernel(path))
