"""What proxies may write when Linux's root file system is read-only."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.rules.layout import written_on_the_root
from ringmaster.rules.proxies import proxies_of, proxy_label

READ_ONLY_ROOT = Rule(
    "read-only-root",
    "A proxy writes to a root file system that is read-only.",
    "With `linux.read_only`, only /var/lib and /var/log are kept on a writable partition. /run, "
    "/tmp and /var/tmp are in RAM.",
    "use a folder in /var/lib",
    "linux: {read_only: true}\n"
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {directory: /srv/a}",
)


def proxies_write_where_they_can(project: Project) -> Iterator[Diagnostic]:
    if not project.system.linux.read_only:
        return
    for name, proxy in proxies_of(project).items():
        with where_known:
            for place, path in written_on_the_root(proxy):
                yield READ_ONLY_ROOT(f"{path} is read-only", proxy_label(project, name, *place))


RULES = (proxies_write_where_they_can,)
