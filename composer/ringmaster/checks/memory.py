"""Private and shared memory."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import attrgetter

from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.analysis.entities import entities
from ringmaster.analysis.memory import (
    LARGEST_MEMORY,
    EnclaveNeeds,
    allocations,
    footprint_with,
    string_room,
)
from ringmaster.base.addresses import whole_pages
from ringmaster.base.diagnostics import Diagnostic, Label, Rule
from ringmaster.base.limits import MAX_ARGUMENT_BYTES, MINIMUM_STACK, PAGE
from ringmaster.base.text import only_if
from ringmaster.base.units import SIZE
from ringmaster.checks.address_map import NOT_ALIGNED
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.model.rules import OUT_OF_RANGE
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import known, known_values, known_where
from ringmaster.platform.runtimes import RUNTIMES, SMALLEST_RUNTIME
from ringmaster.platform.runtimes.runtime import Runtime


def _least_sizes(size_of: Callable[[Runtime], int]) -> str:
    sizes = (f"{SIZE.show(size_of(each))} for `{name}`" for name, each in RUNTIMES.items())
    return f"is too small for its runtime: {', '.join(sizes)}."


MEMORY_TOO_SMALL = Rule(
    "memory-too-small",
    f"An enclave's `memory` {_least_sizes(lambda each: each.least_memory)}",
    "It holds the program, its library and the stack. A `binary` is judged by its own size. A "
    "number with no unit is bytes.",
    "give it at least that much",
    "enclaves:\n  a: {memory: 64}",
)
SHARED_MEMORY_TOO_SMALL = Rule(
    "shared-memory-too-small",
    f"An enclave's `shared_memory` {_least_sizes(lambda each: each.least_quota)}",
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


def _sized_as(enclave: Enclave) -> Runtime:
    """For a `binary`, `program-too-large` has the exact figure."""
    return SMALLEST_RUNTIME if enclave.if_known("binary") else _runtime(enclave)


def _runtime(enclave: Enclave) -> Runtime:
    return known(lambda: enclave.runs_on) or SMALLEST_RUNTIME


def misaligned(size: int, at: Label) -> Diagnostic:
    message = f"{SIZE.show(size)} is not a whole number of {SIZE.show(PAGE)} pages"
    return NOT_ALIGNED(message, at, help=f"write `{SIZE.show(whole_pages(size))}`")


@check(RESOURCES, each=enclaves)
def memory_is_usable(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    size, runtime = enclave.settings.memory, _sized_as(enclave.settings)
    if size < runtime.least_memory:
        message = f"{SIZE.show(size)} can't hold {runtime.memory_holds}"
        remedy = f"give it at least {SIZE.show(runtime.least_memory)}"
        yield MEMORY_TOO_SMALL(message, enclave.label("memory"), help=remedy)
    elif size % PAGE:
        yield misaligned(size, enclave.label("memory"))


@check(RESOURCES, each=enclaves)
def quota_is_usable(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    size, runtime = enclave.settings.shared_memory, _runtime(enclave.settings)
    if size is not None and size < runtime.least_quota:
        message = f"{SIZE.show(size)} can't hold {runtime.quota_holds}"
        least = SIZE.show(runtime.least_quota)
        remedy = f"give it at least {least}, or leave it out for no Linux I/O"
        yield SHARED_MEMORY_TOO_SMALL(message, enclave.label("shared_memory"), help=remedy)
    elif size and size % PAGE:
        yield misaligned(size, enclave.label("shared_memory"))


@check(RESOURCES, each=enclaves)
def stack_fits(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    if (stack := enclave.settings.stack) is None:
        return
    at = enclave.label("stack")
    least = _sized_as(enclave.settings).least_memory - MINIMUM_STACK + stack
    if stack < MINIMUM_STACK:
        remedy = f"give it at least {SIZE.show(MINIMUM_STACK)}"
        yield MEMORY_TOO_SMALL(f"{SIZE.show(stack)} is too small a stack", at, help=remedy)
    elif stack % PAGE:
        yield misaligned(stack, at)
    elif enclave.settings.memory < least and stack > MINIMUM_STACK:
        message = "this stack leaves too little of `memory` for the program"
        remedy = f"`stack` is a part of `memory`, so give that at least {SIZE.show(least)}"
        yield MEMORY_TOO_SMALL(message, at, enclave.label("memory"), help=remedy)


@check(RESOURCES)
def secure_ram_suffices(analysis: Analysis) -> Findings:
    reserves = sum(each.is_linux for each in entities(analysis))
    needed = footprint_with(analysis, list(_least_needs(analysis)), reserves)
    available, sizes = analysis.board.memory.secure.size, _undonated_memories(analysis)
    tree = analysis.system_tree
    if needed.total <= available:
        for name in (name for name, size in sizes.items() if size > LARGEST_MEMORY):
            at = tree.label("enclaves", name, "memory")
            remedy = f"give it at most {SIZE.show(LARGEST_MEMORY)}"
            yield OUT_OF_RANGE("this is more than an enclave can address", at, help=remedy)
        return
    quotas = {n: size for n, size in given_sizes(analysis, "shared_memory").items() if size >> 20}
    large = (each for each in allocations(analysis) if each.size >= 64 << 10)
    apart = [each for each in allocations(analysis) if each.part]
    kernel = needed.kernel - (shared := sum(each.size for each in apart))
    kinds = " and ".join(dict.fromkeys(f"{each.part[0]}s" for each in apart if each.part))
    yield SECURE_MEMORY_EXCEEDED(
        f"the system needs {SIZE.show(needed.total)} of secure RAM, "
        f"and {analysis.board_name} has {SIZE.show(available)}",
        *(_largest_first(analysis, "memory", sizes) or [tree.label("board")]),
        *_largest_first(analysis, "shared_memory", quotas, "needs page tables"),
        *(tree.key_label(*e.place, text=f"the kernel keeps {SIZE.show(e.size)}") for e in large),
        *analysis.board_labels("memory", "secure", "size"),
        help=f"free {SIZE.show(needed.total - available)}: enclaves take "
        f"{SIZE.show(needed.enclaves)}, {only_if(apart, f'{kinds} {SIZE.show(shared)}, ')}"
        f"page tables {SIZE.show(needed.page_tables)} and the "
        f"kernel {SIZE.show(kernel)}; the last two grow with `shared_memory`",
    )


@check(RESOURCES)
def quotas_leave_linux_its_ram(analysis: Analysis) -> Findings:
    quotas, limit = given_sizes(analysis, "shared_memory"), _most_shared(analysis)
    if (total := sum(quotas.values())) > limit:
        yield SHARED_MEMORY_EXCEEDED(
            f"the quotas add up to {SIZE.show(total)}, which is over half of Linux's RAM",
            *_largest_first(analysis, "shared_memory", quotas),
            *analysis.board_labels("memory", "normal", "size"),
            help=f"keep the sum within {SIZE.show(limit)}: Linux never gets these pages back",
        )


def _most_shared(analysis: Analysis) -> int:
    return analysis.board.memory.normal.size // 2


def given_sizes(analysis: Analysis, key: str) -> dict[str, int]:
    sizes = known_values(analysis.system.enclaves, attrgetter(key))
    return {name: size for name, size in sizes.items() if size}


def _undonated_memories(analysis: Analysis) -> dict[str, int]:
    """A child's lies within its parent's."""
    sizes, found = given_sizes(analysis, "memory"), analysis.system.enclaves
    return {name: sizes[name] for name in known_where(sizes, lambda name: not found[name].parent)}


def _largest_first(
    analysis: Analysis, key: str, sizes: Mapping[str, int], text: str = "the largest"
) -> list[Label]:
    return [
        analysis.system_tree.label("enclaves", name, key, text="" if rank else text)
        for rank, name in enumerate(sorted(sizes, key=lambda name: -sizes[name]))
    ]


def _least_needs(analysis: Analysis) -> Iterator[EnclaveNeeds]:
    """Without the values that other rules refuse, so that no error is reported twice."""
    memories, quotas = given_sizes(analysis, "memory"), given_sizes(analysis, "shared_memory")
    if sum(quotas.values()) > _most_shared(analysis):
        quotas = {}
    undonated = _undonated_memories(analysis)
    for name, enclave in analysis.system.enclaves.items():
        parent, memory = enclave.if_known("parent"), memories.get(name, 0)
        is_child = memory < undonated.get(parent or "", 0)
        strings = known(partial(string_room, name, enclave)) or 0
        yield EnclaveNeeds(
            memory if is_child else undonated.get(name, 0),
            quotas.get(name, 0),
            strings if strings <= MAX_ARGUMENT_BYTES else 0,
            is_child,
        )
