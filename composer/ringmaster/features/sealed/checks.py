from collections.abc import Iterator
from pathlib import PurePosixPath

from ringmaster.analysis.core import Analysis, Entry, derived, enclaves
from ringmaster.analysis.proxies import configured_proxies
from ringmaster.analysis.reach import lost_disk
from ringmaster.analysis.rootfs import STANDARD_FOLDERS, folders_of, is_empty_at_boot, resolved
from ringmaster.analysis.services import proxy_grants, service_grants, services
from ringmaster.base.diagnostics import Label, Rule
from ringmaster.base.limits import c_constant
from ringmaster.checks.paths import file_system
from ringmaster.checks.references import excess
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.linux_side import Proxy
from ringmaster.model.system import Enclave
from ringmaster.syntax.node import Place

_MOST_FOLDERS = c_constant("sdk/posix/sealed/store.h", "MOST_MOUNTS")
_NEEDED_OPERATIONS = ("open", "inspect", "rearrange")
_UPDATES = "/var/lib/ringmaster"
_SEALING = "enclaves:\n  a:\n    memory: 256KiB\n    shared_memory: 64KiB\n"

SEALED_NEEDS_POSIX = Rule(
    "sealed-needs-posix",
    "An enclave with `sealed` folders has no C library, or its proxy can't keep them.",
    "The C library does the sealing. The requests of `runtime: ring` go to Linux as they are.",
    "add `runtime: posix`; or keep a `ring` program's secrets with `keys: true`",
    _SEALING + "    proxy: {sealed: [/var/lib/a]}",
)
BAD_SEALED_FOLDER = Rule(
    "bad-sealed-folder",
    "A sealed folder wouldn't last, or something else is in it.",
    "Linux has only the enclave's encrypted files there. If those go, the enclave takes them for "
    "deleted, and each call on the folder fails.",
    "give it a new folder of its own, in /var/lib",
    _SEALING + "    runtime: posix\n    proxy: {sealed: [/tmp/a]}",
)
SEALED_IN_RAM = Rule(
    "sealed-in-ram",
    "A folder is sealed, and Linux's root file system is in RAM.",
    "That is so if Linux has no disk, or can be restarted. The folder is then empty after a reset, "
    "which the enclave takes for a deletion: each call on it fails.",
    "mount a disk there before the launchers start",
    "board: qemu-virt-stage2\nlinux: {disable: [fw-cfg, virtio, pcie]}\n"
    + _SEALING
    + "    runtime: posix\n    proxy: {sealed: [/var/lib/a]}",
    severity="warning",
)


@check(ALL, each=configured_proxies)
def folders_last(analysis: Analysis, proxy: Entry[Proxy]) -> Findings:
    if proxy.settings.sealed and (
        analysis.system.linux.on_failure == "restart" or lost_disk(analysis)
    ):
        message = f"{proxy.settings.sealed[0]} is in RAM, unless you mount a disk there"
        yield SEALED_IN_RAM(message, proxy.label("sealed", 0))


@check(ALL, each=enclaves)
def sealing_is_possible(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    proxy, at = enclave.settings.proxy, enclave.label("proxy", "sealed")
    if not proxy.sealed:
        return
    yield from excess(f"`{enclave.name}`", "sealed folders", proxy.sealed, _MOST_FOLDERS, at)
    if not enclave.settings.runs_on.has_libc:
        yield SEALED_NEEDS_POSIX(f"`{enclave.name}` has no C library to seal its files", at)
    for needed in _NEEDED_OPERATIONS:
        if proxy.operations is not None and needed not in proxy.operations:
            message, also = f"`sealed` needs the operation `{needed}`", ("proxy", "operations")
            yield SEALED_NEEDS_POSIX(message, at, enclave.label(*also), help="add it")


def _named_paths(proxy: Entry[Proxy]) -> Iterator[tuple[str, Label]]:
    given = proxy.settings
    yield from ((path, proxy.label("sealed", at)) for at, path in enumerate(given.sealed))
    for each in proxy_grants(given):
        if each.place != ("directory",) or each.path not in given.sealed:
            yield each.path, proxy.label(*each.place)


@derived
def _paths_by_folder(analysis: Analysis) -> dict[PurePosixPath, list[tuple[str, Label]]]:
    inside: dict[PurePosixPath, list[tuple[str, Label]]] = {}
    named = [each for proxy in configured_proxies(analysis) for each in _named_paths(proxy)]
    for service in services(analysis):
        named += ((e.path, service.label(*e.place)) for e in service_grants(service.settings))
    for path, at in named:
        for folder in folders_of(path):
            inside.setdefault(folder, []).append((path, at))
    return inside


@derived
def _writers(analysis: Analysis) -> dict[PurePosixPath, list[tuple[Place, Label]]]:
    """Of each folder that is given to some user, and so lets it move whatever is there."""
    found: dict[PurePosixPath, list[tuple[Place, Label]]] = {}
    grants = [(e.path, e.label, proxy_grants(e.settings)) for e in configured_proxies(analysis)]
    grants += [(e.path, e.label, service_grants(e.settings)) for e in services(analysis)]
    for owner, label, own in grants:
        for each in (e for e in own if e.writes and resolved(e.path) not in STANDARD_FOLDERS):
            found.setdefault(resolved(each.path), []).append((owner, label(*each.place)))
    return found


@check(ALL, each=configured_proxies)
def folders_are_its_own(analysis: Analysis, proxy: Entry[Proxy]) -> Findings:
    for index, path in enumerate(proxy.settings.sealed):
        at, inside = proxy.label("sealed", index), _paths_by_folder(analysis)[resolved(path)]
        above = (e for up in resolved(path).parents for e in _writers(analysis).get(up, ()))
        if is_empty_at_boot(path):
            yield BAD_SEALED_FOLDER(f"{path} may be emptied at each boot", at)
        elif resolved(path) in file_system(analysis).roots:
            yield BAD_SEALED_FOLDER(f"{path} is in the image already", at)
        elif resolved(_UPDATES) in folders_of(path):
            yield BAD_SEALED_FOLDER(f"{_UPDATES} is for the proxies' own files", at)
        elif writer := next((label for owner, label in above if owner != proxy.path), None):
            yield BAD_SEALED_FOLDER(f"{path} is in a folder that another may write", at, writer)
        elif other := next((each for each in inside if each[1] != at), None):
            # Two entries that seal one folder are one error.
            first, second = sorted(
                (at, other[1]), key=lambda each: (each.span.line, each.span.column)
            )
            yield BAD_SEALED_FOLDER(f"{other[0]} is in the sealed folder {path}", second, first)
