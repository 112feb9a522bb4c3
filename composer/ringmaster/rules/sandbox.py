"""What a `proxy` section lets its enclave reach."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic, Rule, counted
from ringmaster.model.faults import OUT_OF_RANGE
from ringmaster.model.fields import where_known
from ringmaster.model.linux_side import MOST_ENTRIES, Proxy
from ringmaster.model.project import Project
from ringmaster.rules import time
from ringmaster.rules.layout import has_real_tmp
from ringmaster.rules.proxies import proxies_of, proxy_label

GRANT_UNUSED = Rule(
    "grant-unused",
    "A proxy is given something that it can't use.",
    "Paths need the operation `open`, and ports need `sockets`. A proxy that is given the real "
    "/tmp has no private one.",
    "add that operation, or leave `operations` out to get what the paths and ports need",
    "enclaves:\n  a:\n    shared_memory: 16KiB\n"
    "    proxy: {connect: [tcp/443], operations: [open]}",
    severity="warning",
)

_NEEDS = {"read": "open", "write": "open", "connect": "sockets", "listen": "sockets"}


def _sections(project: Project) -> Iterator[tuple[str, Proxy]]:
    return ((name, proxy) for name, proxy in proxies_of(project).items() if proxy.model_fields_set)


def grants_can_be_used(project: Project) -> Iterator[Diagnostic]:
    for name, proxy in _sections(project):
        for key, operation in _NEEDS.items():
            with where_known:
                allowed = proxy.operations
                if getattr(proxy, key) and allowed is not None and operation not in allowed:
                    yield GRANT_UNUSED(
                        f"`{key}` needs the operation `{operation}`",
                        proxy_label(project, name, key),
                        proxy_label(project, name, "operations"),
                    )
        with where_known:
            if "tmp" in proxy.model_fields_set and proxy.tmp and has_real_tmp(proxy):
                at = proxy_label(project, name, "tmp")
                remedy = "remove `tmp`, or the paths in /tmp"
                yield GRANT_UNUSED(f"`{name}` has the real /tmp", at, help=remedy)


def lists_fit(project: Project) -> Iterator[Diagnostic]:
    for name, proxy in _sections(project):
        for keys in (("read", "write"), ("connect",), ("listen",)):
            with where_known:
                if sum(len(getattr(proxy, key)) for key in keys) > MOST_ENTRIES:
                    longest = max(keys, key=lambda key: len(getattr(proxy, key)))
                    are_paths = "read" in keys
                    yield OUT_OF_RANGE(
                        f"a proxy takes up to {MOST_ENTRIES} {'paths' if are_paths else 'ports'}",
                        proxy_label(project, name, longest),
                        help="name their folder" if are_paths else "write `tcp/any` or `udp/any`",
                    )


def cores_exist(project: Project) -> Iterator[Diagnostic]:
    for name, proxy in _sections(project):
        with where_known:
            if proxy.cores == ():
                at = proxy_label(project, name, "cores")
                yield OUT_OF_RANGE("a proxy needs a core", at, help="name one, or remove `cores`")
            for index, core in enumerate(proxy.cores or ()):
                if core >= (count := project.board.cores):
                    yield time.UNKNOWN_CORE(
                        f"there is no core {core}: the board has {counted(count, 'core')}",
                        proxy_label(project, name, "cores", index),
                        help="cores count from 0",
                    )


RULES = (grants_can_be_used, lists_fit, cores_exist)
