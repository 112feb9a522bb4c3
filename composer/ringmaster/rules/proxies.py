"""The `proxy` section of each enclave."""

import graphlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath

from ringmaster.diagnostics import Diagnostic, Rule, listed, suggest
from ringmaster.model.faults import BAD_PATH
from ringmaster.model.fields import where_known
from ringmaster.model.linux_side import Proxy
from ringmaster.model.project import Project

PROXY_UNUSED = Rule(
    "proxy-unused",
    "An enclave has a `proxy` section, but no proxy.",
    "Only an enclave with `shared_memory` has one, so the section has no effect.",
    "give it `shared_memory`, or remove the section",
    "enclaves:\n  a:\n    proxy: {user: logger}",
    severity="warning",
)
UNKNOWN_PROXY = Rule(
    "unknown-proxy",
    "`after` names no enclave that has a proxy.",
    "It orders proxies. Enclaves themselves start together at boot, unless they have "
    "`start: proxy`.",
    "name an enclave with `shared_memory`; other services belong under `after_units`",
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {after: [b]}",
)
ORDER_CYCLE = Rule(
    "order-cycle",
    "Proxies wait for each other in a circle.",
    "None of them could be first.",
    "remove one of these entries",
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {after: [a]}",
)
UNITS_IGNORED = Rule(
    "units-ignored",
    "A proxy is to start after systemd units, in an image without systemd.",
    "An init script starts after the standard services, and knows nothing of units.",
    "set `linux.init` to `systemd`, or remove them",
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {after_units: [network.target]}",
    severity="warning",
)

STREAMS = ("stdin", "stdout", "stderr")


def folders_needed(proxy: Proxy) -> list[str]:
    """Those that must be there before it starts. Linux makes the others itself."""
    streams = (PurePosixPath(proxy.stdout), PurePosixPath(proxy.stderr))
    wanted = (PurePosixPath(proxy.directory), *(each.parent for each in streams))
    return sorted({str(p) for p in wanted if p.parts[1:] and not is_made_by_the_kernel(p)})


def is_made_by_the_kernel(path: PurePosixPath) -> bool:
    return path.parts[1:2] in (("dev",), ("proc",), ("sys",))


def _proxies(project: Project) -> dict[str, Proxy]:
    proxies = {}
    for name, enclave in project.system.enclaves.items():
        with where_known:
            if enclave.shared_memory is not None:
                proxies[name] = enclave.proxy
    return proxies


def sections_have_a_proxy(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            if enclave.proxy.model_fields_set and enclave.shared_memory is None:
                at = project.system_tree.key_label("enclaves", name, "proxy")
                yield PROXY_UNUSED(f"`{name}` has no proxy", at)


def predecessors_exist(project: Project) -> Iterator[Diagnostic]:
    enclaves, proxies = project.system.enclaves, _proxies(project)
    for name, proxy in proxies.items():
        with where_known:
            for index, other in enumerate(proxy.after):
                at = project.system_tree.label("enclaves", name, "proxy", "after", index)
                if other not in enclaves:
                    remedy = suggest(other, proxies.keys() - {name})
                    if "." in other:
                        remedy = "a systemd unit belongs under `after_units`"
                    yield UNKNOWN_PROXY(f"there is no enclave `{other}`", at, help=remedy)
                elif enclaves[other].shared_memory is None:
                    yield UNKNOWN_PROXY(f"`{other}` has no proxy to wait for", at)


def order_has_a_start(project: Project) -> Iterator[Diagnostic]:
    after = {}
    for name, proxy in _proxies(project).items():
        with where_known:
            after[name] = proxy.after
    try:
        graphlib.TopologicalSorter(after).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1]
        places = [
            project.system_tree.label("enclaves", name, "proxy", "after", after[name].index(first))
            for first, name in pairwise(circle)
        ]
        ending = "wait for each other" if circle[2:] else "waits for itself"
        yield ORDER_CYCLE(f"{listed(circle[1:])} {ending}", *places)


def units_have_a_systemd(project: Project) -> Iterator[Diagnostic]:
    for name, proxy in _proxies(project).items():
        with where_known:
            if proxy.after_units and (init := project.system.linux.init) != "systemd":
                at = project.system_tree.label("enclaves", name, "proxy", "after_units")
                yield UNITS_IGNORED(f"this image is started by {init}", at)


def streams_are_files(project: Project) -> Iterator[Diagnostic]:
    folders = {"/", "/dev", "/etc", "/run", "/tmp", "/var"}
    for proxy in _proxies(project).values():
        with where_known:
            for path in map(PurePosixPath, folders_needed(proxy)):
                folders.update(map(str, (path, *path.parents)))
    for name, proxy in _proxies(project).items():
        for key in STREAMS:
            with where_known:
                if (stream := getattr(proxy, key)) in folders:
                    at = project.system_tree.label("enclaves", name, "proxy", key)
                    yield BAD_PATH(f"{stream} is a folder", at, help="name a file in it")


RULES = (
    sections_have_a_proxy,
    predecessors_exist,
    order_has_a_start,
    units_have_a_systemd,
    streams_are_files,
)
