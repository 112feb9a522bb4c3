"""The `proxy` section of each enclave."""

import graphlib
import hashlib
from collections.abc import Iterator
from itertools import pairwise

from ringmaster.diagnostics import Diagnostic, Label, Rule, listed, suggest
from ringmaster.load.node import Key
from ringmaster.model.faults import BAD_NAME
from ringmaster.model.fields import where_known
from ringmaster.model.linux_side import Proxy
from ringmaster.model.project import Project, slug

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
_GROUPS = (
    *("adm", "audio", "cdrom", "clock", "dialout", "dip", "disk", "fax", "floppy", "input", "kmem"),
    *("kvm", "nogroup", "operator", "plugdev", "render", "sasl", "sgx", "shadow", "shutdown"),
    *("src", "staff", "sudo", "systemd-journal", "tape", "tty", "users", "utmp", "video", "voice"),
    "wheel",
)

_LONGEST_USER = 31
# No distribution, container runtime or part of systemd gives these out.
_USER_IDS = range(0x7000_0000, 0x7FFE_0000)


def user_of(enclave: str, proxy: Proxy) -> str:
    if proxy.user:
        return proxy.user
    user = f"rm-{slug(enclave)}"
    if len(user) < _LONGEST_USER:
        return user
    # No name that is kept whole is as long as these.
    digest = hashlib.sha256(enclave.encode()).hexdigest()[:8]
    return f"{user[: _LONGEST_USER - len(digest) - 1]}-{digest}"


def user_id(user: str) -> int:
    """It depends on the name alone, so files that outlast an update keep their owner."""
    return _USER_IDS[int.from_bytes(hashlib.sha256(user.encode()).digest()) % len(_USER_IDS)]


def proxy_label(project: Project, enclave: str, *keys: Key) -> Label:
    return project.system_tree.label("enclaves", enclave, "proxy", *keys)


def proxies_of(project: Project) -> dict[str, Proxy]:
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
    enclaves, proxies = project.system.enclaves, proxies_of(project)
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
    for name, proxy in proxies_of(project).items():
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
    for name, proxy in proxies_of(project).items():
        with where_known:
            if proxy.after_units and (init := project.system.linux.init) != "systemd":
                at = project.system_tree.label("enclaves", name, "proxy", "after_units")
                yield UNITS_IGNORED(f"this image is started by {init}", at)


def users_are_not_groups(project: Project) -> Iterator[Diagnostic]:
    for name, proxy in proxies_of(project).items():
        with where_known:
            if proxy.user in _GROUPS:
                at = project.system_tree.label("enclaves", name, "proxy", "user")
                yield BAD_NAME(
                    f"`{proxy.user}` is one of Linux's groups", at, help="choose another name"
                )


def users_have_their_own_ids(project: Project) -> Iterator[Diagnostic]:
    owners: dict[int, str] = {}
    for name, proxy in proxies_of(project).items():
        with where_known:
            user = user_of(name, proxy)
            if (first := owners.setdefault(user_id(user), user)) != user:
                at = project.system_tree.key_label("enclaves", name)
                message = f"the users `{first}` and `{user}` would have the same ID"
                yield BAD_NAME(message, at, help="give its proxy another `user`")


RULES = (
    sections_have_a_proxy,
    predecessors_exist,
    order_has_a_start,
    units_have_a_systemd,
    users_are_not_groups,
    users_have_their_own_ids,
)
