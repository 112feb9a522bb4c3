"""What matters only to the quick build, or can be known only once the programs are linked."""

import io
from collections.abc import Iterable
from pathlib import Path

from elftools.elf.constants import SH_FLAGS

from ringmaster.base.addresses import AddressRange, whole_pages
from ringmaster.base.diagnostics import BadInput, Rule
from ringmaster.base.units import SIZE
from ringmaster.checks.address_map import IMAGES_OVERLAP, OUTSIDE_RAM
from ringmaster.checks.binaries import excess_size, unsupported_calls
from ringmaster.checks.board import FIRMWARE_TOO_LARGE
from ringmaster.checks.registry import Findings
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan
from ringmaster.project.binaries import PROGRAM_NOT_LOADABLE, Program, parse_program
from ringmaster.project.call_graphs import Calls, deepest_calls

SOURCE_NEEDED = Rule(
    "source-needed",
    "An enclave has a `recipe` and no `source` or `binary`. `build` finds this.",
    "Only BitBake can run a recipe. Given both, `build` uses the folder and Yocto the recipe.",
    "add `source` or `binary`, or use `compose` and kas",
)
STACK_TOO_SMALL = Rule(
    "stack-too-small",
    "A chain of calls from `main` needs more stack than the enclave can have. `build` finds this.",
    "The compiler gives each function's frame and calls. Recursion, calls through pointers and the "
    "libraries come on top, so an overflow at run time is still possible, and is a fault.",
    "give it more `stack` or `memory`, or make the largest variables static",
)

_FRAMES_SHOWN = 3
_WRITABLE_CODE = SH_FLAGS.SHF_WRITE | SH_FLAGS.SHF_EXECINSTR
_KERNEL_SIZE_FIELD = slice(16, 24)  # of an arm64 Image's header; it includes the kernel's bss


def programs_have_sources(enclaves: Iterable[EnclavePlan]) -> Findings:
    for enclave in (each for each in enclaves if not each.sources.files):
        yield SOURCE_NEEDED(f"only Yocto can build `{enclave.name}`", enclave.room.program_at)


def program_can_be_loaded(enclave: EnclavePlan, file: Path, graphs: Iterable[Path]) -> Findings:
    """Of one that was built from `source`, and stripped. `check` has judged a `binary`."""
    from elftools.elf.elffile import ELFFile  # with its DWARF reader, which `check` never needs

    data, name, at = file.read_bytes(), enclave.name, enclave.room.program_at
    # Its segment isn't executable, so such code would fault when it was first called.
    sections = ELFFile(io.BytesIO(data)).iter_sections()
    if any(each.header.sh_flags & _WRITABLE_CODE == _WRITABLE_CODE for each in sections):
        message = f"`{name}` has a section that is neither code, constants nor data"
        yield PROGRAM_NOT_LOADABLE(message, at)
        return
    try:
        program = parse_program(data, f"`{name}`")
    except BadInput as problem:
        yield problem.at(at)
        return
    yield from unsupported_calls(name, enclave.accepted_calls, program, at)
    too_large = list(excess_size(enclave.room, program, len(data)))
    yield from too_large or _excess_depth(enclave, program, deepest_calls(graphs))


def _excess_depth(enclave: EnclavePlan, program: Program, calls: Calls) -> Findings:
    room = enclave.room
    size = room.stack or room.memory - whole_pages(len(program.data)) - program.variables_size
    if (needed := calls.size + enclave.argument_bytes) > size:
        largest = sorted(calls.frames, key=lambda frame: -frame[1])[:_FRAMES_SHOWN]
        key = "stack" if room.stack else "memory"
        yield STACK_TOO_SMALL(
            f"`{enclave.name}` can need {SIZE.show(whole_pages(needed))} of stack, "
            f"and has {SIZE.show(size)}",
            room.stack_at if room.stack else room.memory_at,
            help=f"give it more `{key}`, or make the largest variables static",
            notes=[f"`{function}` has a frame of {size} bytes" for function, size in largest],
        )


def firmware_fits(plan: Plan, folder: Path) -> Findings:
    for limit in (each for each in plan.boot.size_limits if (folder / each.file).exists()):
        if (end := limit.start + (folder / limit.file).stat().st_size) > limit.end:
            yield FIRMWARE_TOO_LARGE(
                f"{limit.title} takes {SIZE.show(end)} of flash, and has {SIZE.show(limit.end)}",
                limit.at,
                help=f"check `{limit.key}`, or make the firmware smaller",
            )


def linux_images_are_apart(plan: Plan, kernel: Path, initramfs: Path) -> Findings:
    board, places = plan.board, plan.linux.places
    with kernel.open("rb") as file:
        kernel_size = int.from_bytes(file.read(64)[_KERNEL_SIZE_FIELD], "little")
    images = {
        "kernel": AddressRange(board.kernel_address, kernel_size),
        "initramfs": AddressRange(board.initramfs_address, initramfs.stat().st_size),
    }
    low, high = sorted(images, key=images.__getitem__)
    shown = {name: f"the {name} ({each.base:#x}..{each.end:#x})" for name, each in images.items()}
    if images[low].end > images[high].base:
        yield IMAGES_OVERLAP(f"{shown[low]} runs into {shown[high]}", places[high], places[low])
    if images[high].end > board.normal_ram.end:
        message = f"{shown[high]} runs past Linux's RAM"
        yield OUTSIDE_RAM(message, places[high], help="load it lower")
    needed = sum(whole_pages(each.size) for each in images.values())
    if plan.linux.copy_room is not None and needed > plan.linux.copy_room:
        more = (needed - plan.linux.copy_room >> 20) + 1
        message = f"the kernel and the initramfs take {needed >> 20}MiB, and outgrow their copy"
        yield OUTSIDE_RAM(message, places["copy"], help=f"add {more}MiB to `linux.copy_size`")
    # Linux holds it twice while it unpacks it, and lets its files fill only half of the RAM.
    if (size := images["initramfs"].size) > board.normal_ram.size // 3:
        message = f"the initramfs has {size >> 20}MiB, which is over a third of Linux's RAM"
        remedy = "add fewer files, or use kas, whose image is on a disk"
        yield OUTSIDE_RAM(message, places["files"], help=remedy)
