"""What a `proxy` section lets its enclave reach."""

from ringmaster.analysis.core import Analysis, Entry
from ringmaster.analysis.proxies import chosen_tmp_sizes, configured_proxies, proxies, proxy_pool
from ringmaster.analysis.rootfs import has_real_tmp
from ringmaster.base.diagnostics import Rule
from ringmaster.base.text import counted
from ringmaster.base.units import SIZE
from ringmaster.checks import reservations
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.linux_side import MOST_ENTRIES, Proxy
from ringmaster.model.rules import OUT_OF_RANGE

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
TMP_EXCEEDED = Rule(
    "tmp-exceeded",
    "The private /tmp folders can take more than the proxies' half of Linux's RAM.",
    "They are in RAM. Once they were full, Linux would kill its own processes and other proxies.",
    "lower `tmp`, or write to a folder on the disk",
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {tmp: 2GiB}",
)

_PATHS = ("read", "write", "sealed")
_NEEDS = dict.fromkeys(_PATHS, "open") | dict.fromkeys(("connect", "listen"), "sockets")


@check(ALL, each=configured_proxies)
def grants_can_be_used(_: Analysis, proxy: Entry[Proxy]) -> Findings:
    allowed = proxy.settings.operations
    for key in filter(proxy.settings.if_known, _NEEDS):
        if allowed is not None and _NEEDS[key] not in allowed:
            message = f"`{key}` needs the operation `{_NEEDS[key]}`"
            yield GRANT_UNUSED(message, proxy.label(key), proxy.label("operations"))


@check(ALL, each=configured_proxies)
def private_tmp_can_be_used(_: Analysis, proxy: Entry[Proxy]) -> Findings:
    given = proxy.settings
    if "tmp" in given.model_fields_set and given.tmp and has_real_tmp(given):
        remedy = "remove `tmp`, or the paths in /tmp"
        yield GRANT_UNUSED(f"`{proxy.name}` has the real /tmp", proxy.label("tmp"), help=remedy)


@check(ALL, each=configured_proxies)
def lists_fit(_: Analysis, proxy: Entry[Proxy]) -> Findings:
    for keys in (_PATHS, ("connect",), ("listen",)):
        lengths = {key: len(proxy.settings.if_known(key) or ()) for key in keys}
        if sum(lengths.values()) > MOST_ENTRIES:
            are_paths = "read" in keys
            yield OUT_OF_RANGE(
                f"a proxy takes up to {MOST_ENTRIES} {'paths' if are_paths else 'ports'}",
                proxy.label(max(lengths, key=lengths.__getitem__)),
                help="name their folder" if are_paths else "write `tcp/any` or `udp/any`",
            )


@check(ALL, each=configured_proxies)
def cores_exist(analysis: Analysis, proxy: Entry[Proxy]) -> Findings:
    if proxy.settings.cores == ():
        remedy = "name one, or remove `cores`"
        yield OUT_OF_RANGE("a proxy needs a core", proxy.label("cores"), help=remedy)
    for index, core in enumerate(proxy.settings.cores or ()):
        if core >= (count := analysis.board.cores):
            message = f"there is no core {core}: the board has {counted(count, 'core')}"
            yield reservations.UNKNOWN_CORE(
                message, proxy.label("cores", index), help="cores count from 0"
            )


@check(ALL)
def private_folders_fit(analysis: Analysis) -> Findings:
    asked = chosen_tmp_sizes(analysis)
    if (total := sum(asked.values())) > (room := proxy_pool(analysis)):
        owners = (each for each in proxies(analysis) if asked.get(each.name))
        yield TMP_EXCEEDED(
            f"`tmp` adds up to {SIZE.show(total)}, and Linux can spare {SIZE.show(room)}",
            *(each.label("tmp") for each in sorted(owners, key=lambda each: -asked[each.name])),
        )
