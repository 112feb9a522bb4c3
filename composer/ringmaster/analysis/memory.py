"""What the secure OS needs of secure RAM."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.gic import gic_cores, gic_distributor
from ringmaster.analysis.programs import argument_bytes
from ringmaster.analysis.terms import Allocation
from ringmaster.base.addresses import whole_pages
from ringmaster.base.limits import MAX_ARGUMENT_BYTES, PAGE, c_constant
from ringmaster.base.units import divide_up
from ringmaster.model.board import Board
from ringmaster.model.devices import Device, Region
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import as_far_as_known

LARGEST_MEMORY = 256 << 20  # keeps the image and the stack apart in their gigabyte

_KERNEL = c_constant("templates/secure-os/allowances.h", "KERNEL_ALLOWANCE")
_PER_CORE = c_constant("templates/secure-os/allowances.h", "CORE_ALLOWANCE")
_PER_ENCLAVE = c_constant("templates/secure-os/allowances.h", "ENCLAVE_ALLOWANCE")
_EXCESS = c_constant("templates/secure-os/allowances.h", "ENCLAVE_EXCESS")
_COVERED = c_constant("templates/secure-os/allowances.h", "ENCLAVES_COVERED")
_PER_RESERVE = c_constant("templates/secure-os/allowances.h", "RESERVE_ALLOWANCE")
_PER_SHARED_PAGE = c_constant("templates/secure-os/allowances.h", "SHARED_PAGE_ALLOWANCE")

_LEAF_SPAN = 2 << 20
_MIDDLE_SPAN = 1 << 30
# Pages for its root with the padding, and for two tables at each end of the range that it lacks.
_PER_SMALLER_MACHINE = 7


@dataclass(frozen=True)
class Footprint:
    kernel: int
    """Code, stacks and static tables."""
    page_tables: int
    enclaves: int

    @property
    def total(self) -> int:
        return self.kernel + self.page_tables + self.enclaves


class EnclaveNeeds(NamedTuple):
    memory: int
    quota: int
    strings: int
    is_child: bool


def page_bitmap_bytes(board: Board) -> int:
    return divide_up(sum(each.size for each in board.memory.of_linux), PAGE * 8)


@derived
def footprint(analysis: Analysis) -> Footprint:
    needs = [
        EnclaveNeeds(
            each.memory, each.shared_memory or 0, string_room(name, each), bool(each.parent)
        )
        for name, each in analysis.system.enclaves.items()
    ]
    return footprint_with(analysis, needs, len(analysis.system.linux.reserve))


def string_room(name: str, enclave: Enclave) -> int:
    return MAX_ARGUMENT_BYTES if enclave.secrets else argument_bytes(name, enclave)


@derived
def allocations(analysis: Analysis) -> list[Allocation]:
    return list(as_far_as_known(*(each.secure_memory(analysis) for each in analysis.extensions)))


def footprint_with(analysis: Analysis, needs: Sequence[EnclaveNeeds], reserves: int) -> Footprint:
    board = analysis.board
    kernel = _KERNEL + board.cores * _PER_CORE + page_bitmap_bytes(board) + _stage2_bytes(board)
    kernel += reserves * _PER_RESERVE + sum(each.size for each in allocations(analysis))
    kernel += sum(_PER_ENCLAVE + each.strings for each in needs)
    kernel += max(len(needs) - _COVERED, 0) * _EXCESS
    kernel += sum(each.quota // PAGE for each in needs) * _PER_SHARED_PAGE
    tables = _kernel_tables(board) + sum(map(_enclave_tables, needs))
    tables += sum(each.page_tables for each in allocations(analysis))
    private = sum(each.memory for each in needs if not each.is_child)
    return Footprint(whole_pages(kernel), tables * PAGE, private)


def _enclave_tables(needs: EnclaveNeeds) -> int:
    """A root, and a middle table for the image and stack, either of which may be the large one."""
    private = 2 + 2 * divide_up(needs.memory, _LEAF_SPAN)
    return private + tables_for(needs.quota)


def tables_for(size: int) -> int:
    """Below a root, for a range that starts at a whole gigabyte."""
    return divide_up(size, _MIDDLE_SPAN) + divide_up(size, _LEAF_SPAN)


def _kernel_tables(board: Board) -> int:
    borrowed = None if board.secure_console else board.linux_uart
    ranges = [
        (board.memory.secure.base, board.memory.secure.size),
        gic_distributor(board),
        gic_cores(board),
        *((device.base, 1) for device in board.devices.values() if board.can_secure(device)),
        *(((board.devices[borrowed].base, 1),) if borrowed else ()),
    ]
    return 1 + _tables_touched(ranges, _MIDDLE_SPAN) + _tables_touched(ranges, _LEAF_SPAN)


def _stage2_bytes(board: Board) -> int:
    """Only where a range begins or ends can Linux's map need a table. Then vectors and padding."""
    if board.isolation == "bus":
        return 0
    ranges: list[Region | Device] = [*board.memory.of_linux, *board.devices.values()]
    ranges += (region for each in board.controllers.values() for region in each.registers)
    spans = [gic_distributor(board), gic_cores(board), *((r.base, r.size) for r in ranges)]
    edges = [(address, 1) for base, size in spans for address in (base, base + size - 1)]
    tables = _tables_touched(edges, _MIDDLE_SPAN) + _tables_touched(edges, _LEAF_SPAN)
    return (5 + tables + len(board.memory.extra) * _PER_SMALLER_MACHINE) * PAGE


def _tables_touched(ranges: Iterable[tuple[int, int]], span: int) -> int:
    return len(
        {n for base, size in ranges for n in range(base // span, divide_up(base + size, span))}
    )
