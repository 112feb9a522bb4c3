"""What a service's `sandbox` lets it reach."""

from ringmaster.analysis import rootfs
from ringmaster.analysis.core import Analysis, Entry
from ringmaster.analysis.proxies import proxies, proxy_pool, service_users, user_of
from ringmaster.analysis.services import service_grants, services
from ringmaster.base.diagnostics import Label
from ringmaster.base.units import SIZE
from ringmaster.checks.paths import READ_ONLY_ROOT, WRITE_DENIED, file_system
from ringmaster.checks.references import excess
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.checks.sandbox import TMP_EXCEEDED
from ringmaster.model.linux_side import MOST_ENTRIES, ROOT_USER, Service
from ringmaster.model.rules import BAD_PATH


@check(ALL, each=services)
def sandbox_fits(analysis: Analysis, service: Entry[Service]) -> Findings:
    if not (sandbox := service.settings.sandbox):
        return
    name, at = f"`{service.name}`", service.key_label("sandbox")
    # One more is for the device through which it calls enclaves.
    yield from excess(name, "paths", (*sandbox.read, *sandbox.write), MOST_ENTRIES - 1, at)
    for key in ("connect", "listen"):
        ports = getattr(sandbox, key)
        yield from excess(name, "ports", ports, MOST_ENTRIES, service.label("sandbox", key))
    if "tmp" in sandbox.model_fields_set and sandbox.tmp > (room := proxy_pool(analysis)):
        message = f"`tmp` is {SIZE.show(sandbox.tmp)}, and Linux can spare {SIZE.show(room)}"
        yield TMP_EXCEEDED(message, service.label("sandbox", "tmp"))


@check(ALL, each=services)
def paths_can_be_used(analysis: Analysis, service: Entry[Service]) -> Findings:
    if not service.settings.confinement:
        return
    system = file_system(analysis)
    for text, place, _, writes in service_grants(service.settings):
        path, at = rootfs.resolved(text), service.label(*place)
        if taken := system.file_on_the_way(path if place == ("directory",) else path.parent):
            yield BAD_PATH(f"{taken} is a file", at, help="choose another folder")
        elif path not in system.roots and ("*" in text or "?" in text):
            remedy = "name the folder: all that is in it is included"
            yield BAD_PATH("a path is not a pattern", at, help=remedy)
        elif writes and analysis.system.linux.read_only and rootfs.is_on_the_root(text):
            yield READ_ONLY_ROOT(f"{text} is read-only", at)
        elif writes and place != ("directory",):
            yield from _has_another_owner(analysis, service, text, at)


def _has_another_owner(
    analysis: Analysis, service: Entry[Service], text: str, at: Label
) -> Findings:
    path, users = rootfs.resolved(text), service_users(analysis)
    if text == "/" or rootfs.is_open_to_all(text) or rootfs.is_from_the_kernel(text):
        return
    writers = [ROOT_USER] if path in file_system(analysis).roots else []
    for proxy in proxies(analysis):
        if path in map(rootfs.resolved, rootfs.writable_paths(proxy.settings)):
            writers.append(user_of(proxy.name, proxy.settings))
    for other in services(analysis):
        if any(
            e.writes and rootfs.resolved(e.path) == path for e in service_grants(other.settings)
        ):
            writers.append(users[other.name])
    if writers[0] != users[service.name]:
        remedy = "give each a folder of its own to write, and let the other read it"
        yield WRITE_DENIED(f"{text} belongs to `{writers[0]}`", at, help=remedy)
