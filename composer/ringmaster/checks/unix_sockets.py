"""The Unix sockets that a proxy may serve: it must be able to make each one."""

from pathlib import PurePosixPath

from ringmaster.analysis import rootfs
from ringmaster.analysis.core import Analysis, Entry, derived
from ringmaster.analysis.proxies import configured_proxies, user_of
from ringmaster.analysis.rootfs import resolved
from ringmaster.base.diagnostics import Label, Rule
from ringmaster.checks.paths import file_system
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.linux_side import ROOT_USER, Proxy
from ringmaster.model.rules import BAD_PATH

SOCKET_DENIED = Rule(
    "socket-denied",
    "A proxy is to serve a Unix socket that it can't make.",
    "A socket is made by the proxy's user, so its folder must be that user's. A missing folder is "
    "made and given to the user. A path holds one socket.",
    "put it in a folder of its own, as in `/run/app/socket`",
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {listen: [/run/a.sock]}",
)


@derived
def _claims(analysis: Analysis) -> dict[PurePosixPath, tuple[str, Label]]:
    """The first user to be given each folder."""
    claims: dict[PurePosixPath, tuple[str, Label]] = {}
    for proxy in configured_proxies(analysis):
        given, named = proxy.settings, {}
        if given.if_known("directory") and given.directory != "/":
            named[resolved(given.directory)] = proxy.label("directory")
        for index, text in enumerate(given.if_known("write") or ()):
            named.setdefault(resolved(text), proxy.label("write", index))
        for place, text in (
            given.unix_sockets("listen") if given.if_known("listen") else {}
        ).items():
            named.setdefault(resolved(text).parent, proxy.label(*place))
        for path, at in named.items():
            claims.setdefault(path, (user_of(proxy.name, given), at))
    return claims


@derived
def _servers(analysis: Analysis) -> dict[PurePosixPath, tuple[str, Label]]:
    """The first enclave to serve each socket."""
    return {
        resolved(text): (proxy.name, proxy.label(*place))
        for proxy in reversed(configured_proxies(analysis))
        if proxy.settings.if_known("listen")
        for place, text in proxy.settings.unix_sockets("listen").items()
    }


@check(ALL, each=configured_proxies)
def sockets_have_a_place(analysis: Analysis, proxy: Entry[Proxy]) -> Findings:
    system = file_system(analysis)
    for place, text in proxy.settings.unix_sockets().items():
        path, at = resolved(text), proxy.label(*place)
        if taken := system.file_on_the_way(path):
            yield BAD_PATH(f"{taken} is a file", at, help="choose another path")
        elif path in system.folders or path in _claims(analysis):
            yield BAD_PATH(f"{text} is a folder", at, help="name the socket in it")
        elif place[0] == "listen":
            yield from _can_be_made(analysis, proxy, path, at)


def _can_be_made(
    analysis: Analysis, proxy: Entry[Proxy], path: PurePosixPath, at: Label
) -> Findings:
    system, folder = file_system(analysis), path.parent
    server, first = _servers(analysis)[path]
    owner, given = _claims(analysis)[folder]
    is_writable = not rootfs.folders_of(str(folder)).isdisjoint(
        map(resolved, rootfs.writable_paths(proxy.settings))
    )
    if server != proxy.name:
        yield SOCKET_DENIED(f"`{server}` serves {path} too", at, first, help="choose another path")
    elif folder in rootfs.STANDARD_FOLDERS and rootfs.is_open_to_all(str(folder)):
        return
    elif folder in system.copied or (folder in system.folders and not is_writable):
        if proxy.settings.user != ROOT_USER:
            yield SOCKET_DENIED(f"{folder} belongs to another user", at)
    elif owner != user_of(proxy.name, proxy.settings):
        yield SOCKET_DENIED(f"{folder} belongs to `{owner}`", at, given)
