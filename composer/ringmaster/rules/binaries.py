"""What a linked program needs. `check` has a `binary`, and `build` has every program."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic, Label, Rule
from ringmaster.load.binaries import Program
from ringmaster.load.sources import BadSource
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.model.units import SIZE
from ringmaster.rules.footprint import IMAGE_BASE, least_stack, own_memory, whole_pages

PROGRAM_TOO_LARGE = Rule(
    "program-too-large",
    "A linked program doesn't fit its `memory`. For a `source`, `build` finds this.",
    "Its stripped file, its variables and a stack of at least 8KiB all come out of that one quota, "
    "as does its children's memory. A `posix` program needs 32KiB for its stack and heap.",
    "give it more `memory`",
)
RUNTIME_MISMATCH = Rule(
    "runtime-mismatch",
    "An enclave's `binary` is linked against the C library, and its `runtime` is `ring`.",
    "A `posix` program needs more memory of both kinds, which `check` demands only if it is told.",
    "add `runtime: posix`",
)
CALL_UNSUPPORTED = Rule(
    "call-unsupported",
    "A `posix` program links a call that enclaves lack. For a `source`, `build` finds this.",
    "The call fails when it is made. Many programs link one that they never make, or can do "
    "without.",
    "make sure that the program can do without each",
    severity="warning",
)


def program_label(project: Project, name: str) -> Label:
    key = "binary" if project.system.enclaves[name].binary else "source"
    return project.system_tree.label("enclaves", name, key)


def binaries_can_be_loaded(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            if not enclave.binary:
                continue
            try:
                program = project.binary(name)
            except BadSource as fault:
                yield fault.at(program_label(project, name))
                continue
            if program.is_posix and enclave.runtime != "posix":
                message = f"`{name}` is linked as a `posix` program"
                yield RUNTIME_MISMATCH(message, program_label(project, name))
            yield from calls_are_supported(project, name, program)
            yield from program_fits(project, name, program, program.loaded_size)


def calls_are_supported(project: Project, name: str, program: Program) -> Iterator[Diagnostic]:
    if calls := program.lacking_calls:
        message = f"`{name}` links calls that enclaves lack"
        yield CALL_UNSUPPORTED(message, program_label(project, name), notes=calls)


def program_fits(
    project: Project, name: str, program: Program, file_size: int
) -> Iterator[Diagnostic]:
    enclave = project.system.enclaves[name]
    data = sum(whole_pages(each.size) for each in program.segments if each.is_writable)
    extent = max(each.address + each.size for each in program.segments) - IMAGE_BASE
    image, stack = whole_pages(file_size), least_stack(enclave)
    needed = max(image + data + stack, whole_pages(extent))
    if needed > (own := own_memory(project.system, name)):
        donated = enclave.memory - own
        needed += donated
        for_children = f"{SIZE.show(donated)} for its children, " * bool(donated)
        rest = "stack and heap" if enclave.runtime == "posix" else "stack"
        yield PROGRAM_TOO_LARGE(
            f"`{name}` needs {SIZE.show(needed)}: {SIZE.show(image)} for its file, "
            f"{SIZE.show(data)} of variables, {for_children}"
            f"and {SIZE.show(stack)} for the {'' if enclave.stack else 'least '}{rest}",
            project.system_tree.label("enclaves", name, "memory"),
            help=f"give it {SIZE.show(needed)} or more; all that is over goes to the {rest}",
        )


RULES = (binaries_can_be_loaded,)
