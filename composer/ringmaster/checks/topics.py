"""The modules that have rules and checks, under the manual's headings."""

from types import ModuleType

from ringmaster.base import units
from ringmaster.checks import (
    address_map,
    binaries,
    board,
    children,
    contents,
    deadlines,
    devices,
    emulation,
    environment,
    isolation,
    linked,
    memory,
    paths,
    programs,
    proxies,
    references,
    reservations,
    rust,
    sandbox,
    service_sandboxes,
    services,
    threads,
    unix_sockets,
    variants,
)
from ringmaster.model import cflags
from ringmaster.model import rules as shape
from ringmaster.project import binaries as binary_files
from ringmaster.project import cargo_lock, copies, sources
from ringmaster.syntax import merging
from ringmaster.syntax import rules as files

CORE_TOPICS: dict[str, tuple[ModuleType, ...]] = {
    "Files": (files,),
    "Shape": (shape, units, references),
    "Programs": (programs, environment, sources, cflags, binary_files, binaries),
    "Rust": (rust, cargo_lock),
    "Linux's side": (proxies, sandbox, paths, unix_sockets, contents, copies),
    "Services": (services, service_sandboxes),
    "Variants": (variants, merging),
    "Memory": (memory, threads, address_map),
    "Devices": (devices,),
    "Isolation": (isolation,),
    "Time": (reservations, deadlines),
    "Children": (children,),
    "Boards": (board, emulation),
    "At build time": (linked,),
}
