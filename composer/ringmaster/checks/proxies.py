"""The `proxy` section of each enclave."""

import graphlib
from itertools import pairwise

from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.analysis.proxies import proxies, user_id, user_of
from ringmaster.base.diagnostics import Rule
from ringmaster.base.text import listed, suggest
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.linux_side import Proxy
from ringmaster.model.rules import BAD_NAME
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import each_known, known_values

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

# In Yocto's images these groups have no user. A new user of the name would get their rights.
GROUPS = (
    *("adm", "audio", "cdrom", "clock", "dialout", "dip", "disk", "fax", "floppy", "input", "kmem"),
    *("kvm", "nogroup", "operator", "plugdev", "render", "sasl", "sgx", "shadow", "shutdown"),
    *("src", "staff", "sudo", "systemd-journal", "tape", "tty", "users", "utmp", "video", "voice"),
    "wheel",
)


@check(ALL, each=enclaves)
def section_has_a_proxy(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    if enclave.settings.proxy.model_fields_set and enclave.settings.shared_memory is None:
        yield PROXY_UNUSED(f"`{enclave.name}` has no proxy", enclave.key_label("proxy"))


@check(ALL, each=proxies)
def predecessors_exist(analysis: Analysis, proxy: Entry[Proxy]) -> Findings:
    for index, other in enumerate(proxy.settings.after):
        at = proxy.label("after", index)
        if other not in analysis.system.enclaves:
            remedy = suggest(other, {each.name for each in proxies(analysis)} - {proxy.name})
            if "." in other:
                remedy = "a systemd unit belongs under `after_units`"
            yield UNKNOWN_PROXY(f"there is no enclave `{other}`", at, help=remedy)
        elif not analysis.system.enclaves[other].has_proxy:
            yield UNKNOWN_PROXY(f"`{other}` has no proxy to wait for", at)


@check(ALL)
def order_has_a_start(analysis: Analysis) -> Findings:
    named = {each.name: each for each in proxies(analysis)}
    after = known_values(named, lambda each: each.settings.after)
    try:
        graphlib.TopologicalSorter(after).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1]
        places = (named[n].label("after", after[n].index(first)) for first, n in pairwise(circle))
        ending = "wait for each other" if circle[2:] else "waits for itself"
        yield ORDER_CYCLE(f"{listed(circle[1:])} {ending}", *places)


@check(ALL, each=proxies)
def units_have_a_systemd(analysis: Analysis, proxy: Entry[Proxy]) -> Findings:
    if proxy.settings.after_units and (init := analysis.system.linux.init) != "systemd":
        yield UNITS_IGNORED(f"this image is started by {init}", proxy.label("after_units"))


@check(ALL, each=proxies)
def user_is_not_a_group(_: Analysis, proxy: Entry[Proxy]) -> Findings:
    if proxy.settings.user in GROUPS:
        message = f"`{proxy.settings.user}` is one of Linux's groups"
        yield BAD_NAME(message, proxy.label("user"), help="choose another name")


@check(ALL)
def users_have_their_own_ids(analysis: Analysis) -> Findings:
    owners: dict[int, str] = {}
    users = each_known(proxies(analysis), lambda p: [(p.name, user_of(p.name, p.settings))])
    for name, user in users:
        if (first := owners.setdefault(user_id(user), user)) != user:
            at = analysis.system_tree.key_label("enclaves", name)
            message = f"the users `{first}` and `{user}` would have the same ID"
            yield BAD_NAME(message, at, help="give its proxy another `user`")
