"""Private and shared memory."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic
from ringmaster.model.project import Project
from ringmaster.model.units import SIZE
from ringmaster.rules.footprint import LARGEST_MEMORY, PAGE, RING_BYTES, footprint, whole_pages

SMALLEST_MEMORY = 32 << 10
SMALLEST_QUOTA = RING_BYTES + PAGE


def sizes_are_usable(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        for key, size, smallest, holds in (
            ("memory", enclave.memory, SMALLEST_MEMORY, "libringmaster and a stack"),
            (
                "shared_memory",
                enclave.shared_memory,
                SMALLEST_QUOTA,
                "the rings and the page for printing",
            ),
        ):
            at = project.system_tree.label("enclaves", name, key)
            if size is not None and size < smallest:
                message = f"{SIZE.show(size)} can't hold {holds}"
                remedy = f"give it at least {SIZE.show(smallest)}"
                yield Diagnostic(f"{key.replace('_', '-')}-too-small", message, remedy, at)
            elif size is not None and size % PAGE:
                message = f"{SIZE.show(size)} is not a whole number of {SIZE.show(PAGE)} pages"
                yield Diagnostic(
                    "not-aligned", message, f"write `{SIZE.show(whole_pages(size))}`", at
                )


def secure_ram_suffices(project: Project) -> Iterator[Diagnostic]:
    enclaves, label = project.system.enclaves, project.system_tree.label
    needed, available = footprint(project.system, project.board), project.board.memory.secure.size
    largest = max(enclaves, key=lambda name: enclaves[name].memory, default=None)
    at = label("enclaves", largest, "memory", text="the largest") if largest else label("board")
    if needed.total > available:
        yield Diagnostic(
            "secure-memory-exceeded",
            f"the system needs {SIZE.show(needed.total)} of secure RAM, "
            f"and {project.board.name} has {SIZE.show(available)}",
            f"free {SIZE.show(needed.total - available)}: enclaves take "
            f"{SIZE.show(needed.enclaves)}, page tables {SIZE.show(needed.page_tables)} and the "
            f"kernel {SIZE.show(needed.kernel)}; the last two grow with `shared_memory`",
            at,
        )
    elif largest and enclaves[largest].memory > LARGEST_MEMORY:
        remedy = f"give it at most {SIZE.show(LARGEST_MEMORY)}"
        yield Diagnostic("out-of-range", "this is more than an enclave can address", remedy, at)


def quotas_leave_linux_its_ram(project: Project) -> Iterator[Diagnostic]:
    quotas = {name: each.shared_memory or 0 for name, each in project.system.enclaves.items()}
    limit = project.board.memory.normal.size // 2
    if (total := sum(quotas.values())) > limit:
        largest = max(quotas, key=quotas.__getitem__)
        yield Diagnostic(
            "shared-memory-exceeded",
            f"the quotas add up to {SIZE.show(total)}, which is over half of Linux's RAM",
            f"keep the sum within {SIZE.show(limit)}: Linux never gets these pages back",
            project.system_tree.label("enclaves", largest, "shared_memory", text="the largest"),
        )


RULES = (sizes_are_usable, secure_ram_suffices, quotas_leave_linux_its_ram)
