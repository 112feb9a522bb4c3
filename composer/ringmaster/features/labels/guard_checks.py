"""The guard can tell who may have each labelled path, and refuses nothing that must be opened."""

from pathlib import PurePosixPath

from ringmaster.analysis import rootfs
from ringmaster.analysis.core import Analysis, Entry
from ringmaster.analysis.guard import Holder, guarded_paths, holders, is_in
from ringmaster.analysis.proxies import proxies, service_users, user_of
from ringmaster.analysis.services import service_grants, services
from ringmaster.base.diagnostics import Rule
from ringmaster.checks.paths import READ_ONLY_ROOT, file_system
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.linux_side import ROOT_USER, Proxy, Service

_LABELLED = "linux:\n  services:\n    ui: {command: [sh], secrecy: []"
_WITH_PATH = "labels:\n  paths: {/srv/a: {secrecy: [key]}}\n"

LABELLED_USER_SHARED = Rule(
    "labelled-user-shared",
    "A labelled service, or a proxy that has what is labelled, runs as a user that is not its own.",
    "Linux tells them from other processes by their users, so the label would keep nothing apart.",
    "remove its `user`, and it gets an account of its own",
    _LABELLED + ", user: root}",
)
PATH_UNGUARDABLE = Rule(
    "path-unguardable",
    "A labelled path can't be kept from Linux's other processes.",
    "With a labelled service, only those that are given a labelled path can open it. So it can't "
    "hold what Linux itself needs, or be in /dev, /proc, /sys, /tmp or /var/tmp.",
    "label a folder of its own, in /var/lib",
    "labels:\n  paths: {/etc: {secrecy: [key]}}\n" + _LABELLED + "}",
)
PATH_GUARDED = Rule(
    "path-guarded",
    "Something is given a labelled path that the guard would refuse it.",
    "A service with no label is a part of Linux. So is the launcher that opens a proxy's streams, "
    "unless they are in a folder that the proxy may write.",
    "label the service, or use another path",
    _WITH_PATH + _LABELLED + "}\n    other: {command: [sh], directory: /srv/a}",
)


@check(ALL, each=holders)
def holder_has_its_own_user(analysis: Analysis, holder: Holder) -> Findings:
    users = [ROOT_USER, *service_users(analysis).values()]
    users += [user_of(each.name, each.settings) for each in proxies(analysis)]
    if users.count(holder.user) > 1:
        message = f"`{holder.entry.name}` is not alone as `{holder.user}`"
        yield LABELLED_USER_SHARED(message, holder.entry.label("user"))


@check(ALL)
def paths_can_be_guarded(analysis: Analysis) -> Findings:
    for path, key in guarded_paths(analysis).items():
        at, real = analysis.system_tree.key_label("labels", "paths", key), rootfs.resolved(path)
        system = file_system(analysis)
        needed = (*rootfs.STANDARD_FOLDERS, *rootfs.starting_files(analysis))
        if real != PurePosixPath(path):
            message = f"a link leads to {path} in Yocto's image"
            yield PATH_UNGUARDABLE(message, at, help=f"write {real}")
        elif rootfs.is_from_the_kernel(path) or rootfs.is_open_to_all(path):
            yield PATH_UNGUARDABLE(f"nothing in the folder of {path} can be guarded", at)
        elif any(each.is_relative_to(real) for each in needed):
            yield PATH_UNGUARDABLE(f"Linux itself needs {path}, or what is in it", at)
        elif taken := system.file_on_the_way(real.parent):
            yield PATH_UNGUARDABLE(f"{taken} is a file", at)
        elif (
            analysis.system.linux.read_only
            and real not in system.roots
            and rootfs.is_on_the_root(path)
        ):
            yield READ_ONLY_ROOT(f"{path} can't be made, since the root is read-only", at)


def _is_refused(analysis: Analysis, path: str) -> bool:
    return any(is_in(path, each) for each in guarded_paths(analysis))


@check(ALL, each=services)
def unlabelled_service_stays_out(analysis: Analysis, service: Entry[Service]) -> Findings:
    for grant in () if service.settings.is_labelled else service_grants(service.settings):
        if _is_refused(analysis, grant.path):
            message = f"{grant.path} is labelled, and `{service.name}` is not"
            yield PATH_GUARDED(message, service.label(*grant.place))


@check(ALL, each=proxies)
def streams_can_be_opened(analysis: Analysis, proxy: Entry[Proxy]) -> Findings:
    for key in rootfs.STREAMS:
        path = getattr(proxy.settings, key)
        if _is_refused(analysis, path) and not rootfs.is_opened_by_user(proxy.settings, path):
            message = f"{path} is labelled, and root would have to open it"
            yield PATH_GUARDED(message, proxy.label(key), help="add its folder to `write`")
