"""What proxies may write when Linux's root file system is read-only."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.rules.layout import written_on_the_root
from ringmaster.rules.proxies import proxies_of, proxy_label
from ringmaster.rules.reach import lost_disk

READ_ONLY_ROOT = Rule(
    "read-only-root",
    "A proxy writes to a root file system that is read-only.",
    "With `linux.read_only`, only /var/lib and /var/log are kept on a writable partition. /run, "
    "/tmp and /var/tmp are in RAM.",
    "use a folder in /var/lib",
    "linux: {read_only: true}\n"
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {directory: /srv/a}",
)
READ_ONLY_NEEDS_DISK = Rule(
    "read-only-needs-disk",
    "The root file system is to be read-only, and Linux has no disk.",
    "Without its disk, Linux runs from an initramfs, which it can write and which keeps nothing.",
    "remove `read_only`, or leave Linux its disk",
    "board: qemu-virt-stage2\nlinux: {read_only: true, disable: [fw-cfg, virtio, pcie]}",
)


def root_is_on_a_disk(project: Project) -> Iterator[Diagnostic]:
    if project.system.linux.read_only and (lost := lost_disk(project)):
        message = f"the root is in RAM, because Linux can't reach `{lost[0]}`"
        yield READ_ONLY_NEEDS_DISK(message, project.system_tree.label("linux", "read_only"))


def proxies_write_where_they_can(project: Project) -> Iterator[Diagnostic]:
    if not project.system.linux.read_only:
        return
    for name, proxy in proxies_of(project).items():
        with where_known:
            for place, path in written_on_the_root(proxy):
                yield READ_ONLY_ROOT(f"{path} is read-only", proxy_label(project, name, *place))


RULES = (root_is_on_a_disk, proxies_write_where_they_can)
