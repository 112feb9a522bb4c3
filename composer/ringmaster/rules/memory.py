"""Private and shared memory."""

from collections.abc import Iterator, Mapping

from ringmaster.diagnostics import Diagnostic, Label, Rule
from ringmaster.model.faults import OUT_OF_RANGE
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.model.system import Enclave, System
from ringmaster.model.units import SIZE
from ringmaster.rules.address_map import NOT_ALIGNED
from ringmaster.rules.footprint import (
    LARGEST_MEMORY,
    MAX_ARGUMENT_BYTES,
    MINIMUM_STACK,
    PAGE,
    RING_BYTES,
    argument_bytes,
    footprint,
    whole_pages,
)

SMALLEST_MEMORY = 32 << 10
SMALLEST_POSIX_MEMORY = 112 << 10  # what an empty `main` needs
SMALLEST_QUOTA = RING_BYTES + PAGE
SMALLEST_POSIX_QUOTA = 32 << 10

MEMORY_TOO_SMALL = Rule(
    "memory-too-small",
    f"An enclave's `memory` is under {SIZE.show(SMALLEST_MEMORY)}, or under "
    f"{SIZE.show(SMALLEST_POSIX_MEMORY)} with `runtime: posix` and no `binary`.",
    "It holds the program, its library and the stack. A number with no unit is bytes.",
    "give it at least that much",
    "enclaves:\n  a: {memory: 64}",
)
SHARED_MEMORY_TOO_SMALL = Rule(
    "shared-memory-too-small",
    f"An enclave's `shared_memory` is under {SIZE.show(SMALLEST_QUOTA)}, or under "
    f"{SIZE.show(SMALLEST_POSIX_QUOTA)} with `runtime: posix`.",
    "The rings and the page for printing come out of the quota, as do the C library's buffers.",
    "give it at least that much, or leave it out for no Linux I/O",
    "enclaves:\n  a: {shared_memory: 8KiB}",
)
SECURE_MEMORY_EXCEEDED = Rule(
    "secure-memory-exceeded",
    "The system doesn't fit the board's secure RAM.",
    "The sum has every enclave's `memory`, the kernel with its stacks and tables, all page "
    "tables, and a record of each page that Linux may share. Nothing is allocated after boot.",
    "lower some `memory` or `shared_memory`",
    "enclaves:\n  a: {memory: 14.5MiB, shared_memory: 90MiB}",
)
SHARED_MEMORY_EXCEEDED = Rule(
    "shared-memory-exceeded",
    "The `shared_memory` quotas add up to more than half of Linux's RAM.",
    "Shared pages stay pinned until the next boot, and Linux needs the rest to run.",
    "lower some quotas",
    "enclaves:\n  a: {shared_memory: 600MiB}",
)

_LEAST_SIZES = {
    "ring": (
        ("memory", MEMORY_TOO_SMALL, SMALLEST_MEMORY, "libringmaster and a stack"),
        ("shared_memory", SHARED_MEMORY_TOO_SMALL, SMALLEST_QUOTA, "the rings and printing"),
    ),
    "posix": (
        ("memory", MEMORY_TOO_SMALL, SMALLEST_POSIX_MEMORY, "the C library, a stack and a heap"),
        ("shared_memory", SHARED_MEMORY_TOO_SMALL, SMALLEST_POSIX_QUOTA, "the C library's buffers"),
    ),
}


def sizes_are_usable(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        runtime = "ring"  # which needs least
        with where_known:
            runtime = enclave.runtime
        memory, quota = _LEAST_SIZES[runtime]
        with where_known:
            if enclave.binary:
                memory = _LEAST_SIZES["ring"][0]  # `program-too-large` has the exact figure
        for key, rule, smallest, holds in (memory, quota):
            with where_known:
                size = getattr(enclave, key)
                if size is None or (size >= smallest and not size % PAGE):
                    continue
                at = project.system_tree.label("enclaves", name, key)
                if size < smallest:
                    remedy = f"give it at least {SIZE.show(smallest)}"
                    remedy += ", or leave it out for no Linux I/O" * (key == "shared_memory")
                    yield rule(f"{SIZE.show(size)} can't hold {holds}", at, help=remedy)
                else:
                    message = f"{SIZE.show(size)} is not a whole number of {SIZE.show(PAGE)} pages"
                    yield NOT_ALIGNED(message, at, help=f"write `{SIZE.show(whole_pages(size))}`")


def stacks_fit(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            if (stack := enclave.stack) is None:
                continue
            at, usable = project.system_tree.label("enclaves", name, "stack"), whole_pages(stack)
            rest = SMALLEST_POSIX_MEMORY if enclave.runtime == "posix" else SMALLEST_MEMORY
            least = (SMALLEST_MEMORY if enclave.binary else rest) - MINIMUM_STACK + stack
            if stack < MINIMUM_STACK:
                remedy = f"give it at least {SIZE.show(MINIMUM_STACK)}"
                yield MEMORY_TOO_SMALL(f"{SIZE.show(stack)} is too small a stack", at, help=remedy)
            elif stack != usable:
                message = f"{SIZE.show(stack)} is not a whole number of {SIZE.show(PAGE)} pages"
                yield NOT_ALIGNED(message, at, help=f"write `{SIZE.show(usable)}`")
            elif enclave.memory < least and stack > MINIMUM_STACK:
                yield MEMORY_TOO_SMALL(
                    "this stack leaves too little of `memory` for the program",
                    at,
                    project.system_tree.label("enclaves", name, "memory"),
                    help=f"`stack` is a part of `memory`, so give that at least {SIZE.show(least)}",
                )


def secure_ram_suffices(project: Project) -> Iterator[Diagnostic]:
    needed = footprint(_least_system(project), project.board, project.system)
    available = project.board.memory.secure.size
    sizes = _undonated_memories(project)
    if needed.total <= available:
        for name in (name for name, size in sizes.items() if size > LARGEST_MEMORY):
            at = project.system_tree.label("enclaves", name, "memory")
            remedy = f"give it at most {SIZE.show(LARGEST_MEMORY)}"
            yield OUT_OF_RANGE("this is more than an enclave can address", at, help=remedy)
        return
    quotas = {
        n: size for n, size in given_sizes(project, "shared_memory").items() if size >= 1 << 20
    }
    from ringmaster.rules.feature_sizes import channel_bytes

    large = {n: s for n, s in channel_bytes(project.system, project.board).items() if s >= 64 << 10}
    yield SECURE_MEMORY_EXCEEDED(
        f"the system needs {SIZE.show(needed.total)} of secure RAM, "
        f"and {project.board_name} has {SIZE.show(available)}",
        *(_largest_first(project, "memory", sizes) or [project.system_tree.label("board")]),
        *_largest_first(project, "shared_memory", quotas, "needs page tables"),
        *(
            project.system_tree.key_label(
                "channels", name, text=f"the kernel keeps {SIZE.show(size)}"
            )
            for name, size in large.items()
        ),
        *project.board_labels("memory", "secure", "size"),
        help=f"free {SIZE.show(needed.total - available)}: enclaves take "
        f"{SIZE.show(needed.enclaves)}, page tables {SIZE.show(needed.page_tables)} and the "
        f"kernel {SIZE.show(needed.kernel)}; the last two grow with `shared_memory`",
    )


def quotas_leave_linux_its_ram(project: Project) -> Iterator[Diagnostic]:
    quotas, limit = given_sizes(project, "shared_memory"), _most_shared(project)
    if (total := sum(quotas.values())) > limit:
        yield SHARED_MEMORY_EXCEEDED(
            f"the quotas add up to {SIZE.show(total)}, which is over half of Linux's RAM",
            *_largest_first(project, "shared_memory", quotas),
            *project.board_labels("memory", "normal", "size"),
            help=f"keep the sum within {SIZE.show(limit)}: Linux never gets these pages back",
        )


def _most_shared(project: Project) -> int:
    return project.board.memory.normal.size // 2


def given_sizes(project: Project, key: str) -> dict[str, int]:
    sizes = {}
    for name, enclave in project.system.enclaves.items():
        with where_known:
            if size := getattr(enclave, key):
                sizes[name] = size
    return sizes


def _undonated_memories(project: Project) -> dict[str, int]:
    """A child's lies within its parent's."""
    sizes = {}
    for name, size in given_sizes(project, "memory").items():
        with where_known:
            if not project.system.enclaves[name].parent:
                sizes[name] = size
    return sizes


def _largest_first(
    project: Project, key: str, sizes: Mapping[str, int], text: str = "the largest"
) -> list[Label]:
    return [
        project.system_tree.label("enclaves", name, key, text="" if rank else text)
        for rank, name in enumerate(sorted(sizes, key=lambda name: -sizes[name]))
    ]


def _least_system(project: Project) -> System:
    """Without the values that other rules refuse, so that if it is too large, that is news."""
    memories, quotas = given_sizes(project, "memory"), given_sizes(project, "shared_memory")
    if sum(quotas.values()) > _most_shared(project):
        quotas = {}
    enclaves, undonated = {}, _undonated_memories(project)
    for name, enclave in project.system.enclaves.items():
        values: dict[str, object] = {"memory": undonated.get(name, 0), "env": {}, "secrets": {}}
        with where_known:
            if enclave.parent and memories.get(name, 0) < undonated.get(enclave.parent, 0):
                values |= {"memory": memories.get(name, 0), "parent": enclave.parent}
        with where_known:
            if argument_bytes(name, enclave) <= MAX_ARGUMENT_BYTES:
                values |= {"args": enclave.args, "env": enclave.env, "secrets": enclave.secrets}
        enclaves[name] = Enclave.partly_known(values | {"shared_memory": quotas.get(name)}, ())
    with where_known:
        if project.system.linux.reserve:
            return System.partly_known({"enclaves": enclaves, "linux": project.system.linux}, ())
    return System.partly_known({"enclaves": enclaves}, ())


RULES = (sizes_are_usable, stacks_fit, secure_ram_suffices, quotas_leave_linux_its_ram)
