"""Each enclave's name, source and way of starting."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic
from ringmaster.load.sources import BadSource
from ringmaster.model.project import Project, slug
from ringmaster.rules.footprint import MAX_ARGUMENT_BYTES, MAX_ENCLAVES, argument_bytes


def names_stay_distinct(project: Project) -> Iterator[Diagnostic]:
    first_with: dict[str, str] = {}
    for name in project.system.enclaves:
        if (first := first_with.setdefault(slug(name), name)) != name:
            yield Diagnostic(
                "names-collide",
                f"`{first}` and `{name}` both become `{slug(name)}` in file and recipe names",
                "rename one, so that they differ in a letter or a digit",
                project.system_tree.key_label("enclaves", name),
                (project.system_tree.key_label("enclaves", first),),
            )


def enclaves_fit_the_tables(project: Project) -> Iterator[Diagnostic]:
    if (count := len(project.system.enclaves)) > MAX_ENCLAVES:
        message = f"there are {count} enclaves, and the secure OS holds {MAX_ENCLAVES}"
        at = project.system_tree.label("enclaves")
        yield Diagnostic("too-many-enclaves", message, "join or remove some", at)


def sources_can_be_copied(project: Project) -> Iterator[Diagnostic]:
    for name in project.system.enclaves:
        try:
            project.sources(name)
        except BadSource as fault:
            at = project.system_tree.label("enclaves", name, "source")
            yield Diagnostic(fault.rule, str(fault), fault.remedy, at)


def runtime_is_available(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        if enclave.runtime == "posix":
            yield Diagnostic(
                "runtime-unavailable",
                "this release has no C library for `posix` programs",
                "use `runtime: ring`, and the calls in <ringmaster.h>",
                project.system_tree.label("enclaves", name, "runtime"),
            )


def proxy_start_has_a_proxy(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        if enclave.start == "proxy" and enclave.shared_memory is None:
            yield Diagnostic(
                "start-needs-proxy",
                f"`{name}` has no proxy to start it",
                "give it `shared_memory`, or use `start: boot`",
                project.system_tree.label("enclaves", name, "start"),
            )


def arguments_fit(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        if (size := argument_bytes(name, enclave)) > MAX_ARGUMENT_BYTES:
            yield Diagnostic(
                "arguments-too-long",
                f"`args` and `env` take {size} bytes, and the limit is {MAX_ARGUMENT_BYTES}",
                "shorten them: each entry costs its length and 9 bytes more",
                project.system_tree.label("enclaves", name, "args" if enclave.args else "env"),
            )


RULES = (
    names_stay_distinct,
    enclaves_fit_the_tables,
    sources_can_be_copied,
    runtime_is_available,
    proxy_start_has_a_proxy,
    arguments_fit,
)
