"""What matters only to the quick build, or can be known only once the programs are linked."""

from collections.abc import Iterator
from pathlib import Path

from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.model.project import Project
from ringmaster.model.units import SIZE
from ringmaster.rules.address_map import IMAGES_OVERLAP, OUTSIDE_RAM
from ringmaster.rules.board import FIRMWARE_TOO_LARGE
from ringmaster.rules.footprint import IMAGE_BASE, MINIMUM_STACK, own_memory, whole_pages

SOURCE_NEEDED = Rule(
    "source-needed",
    "An enclave has a `recipe` and no `source`. `build` finds this.",
    "Only BitBake can run a recipe. Given both, `build` uses the folder and Yocto the recipe.",
    "add `source`, or use `compose` and kas",
)
PROGRAM_NOT_LOADABLE = Rule(
    "program-not-loadable",
    "A linked program has a part that the secure OS won't map. `build` finds this.",
    "Nothing is both writable and executable, and code and constants must be whole in the file.",
    "remove its `section` attributes",
)
PROGRAM_TOO_LARGE = Rule(
    "program-too-large",
    "A linked program doesn't fit its `memory`. `build` finds this.",
    "Its file, its variables and a stack of at least 8KiB all come out of that one quota, as does "
    "its children's memory.",
    "give it more `memory`",
)

_WRITABLE_CODE = SH_FLAGS.SHF_WRITE | SH_FLAGS.SHF_EXECINSTR
_KERNEL_SIZE_FIELD = slice(16, 24)  # of an arm64 Image's header; it includes the kernel's bss


def programs_have_sources(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        if not enclave.source:
            at = project.system_tree.label("enclaves", name, "recipe")
            yield SOURCE_NEEDED(f"only Yocto can build `{name}`", at)


def program_can_be_loaded(project: Project, name: str, program: Path) -> Iterator[Diagnostic]:
    """Makes the same demands as the kernel's loader, where a user's source can break them."""
    with program.open("rb") as file:
        elf = ELFFile(file)
        segments = [each.header for each in elf.iter_segments("PT_LOAD") if each.header.p_memsz]
        # Its segment isn't executable, so such code would fault when it was first called.
        has_writable_code = any(
            each.header.sh_flags & _WRITABLE_CODE == _WRITABLE_CODE for each in elf.iter_sections()
        )
    writable = [segment for segment in segments if segment.p_flags & P_FLAGS.PF_W]
    if (
        has_writable_code
        or any(segment.p_flags & P_FLAGS.PF_X for segment in writable)
        or any(each.p_filesz != each.p_memsz for each in segments if each not in writable)
    ):
        yield PROGRAM_NOT_LOADABLE(
            f"`{name}` has a section that is neither code, constants nor data",
            project.system_tree.label("enclaves", name, "source"),
        )
    data = sum(whole_pages(segment.p_memsz) for segment in writable)
    extent = max(segment.p_vaddr + segment.p_memsz for segment in segments) - IMAGE_BASE
    image = whole_pages(program.stat().st_size)
    needed = max(image + data + MINIMUM_STACK, whole_pages(extent))
    if needed > (own := own_memory(project.system, name)):
        donated = project.system.enclaves[name].memory - own
        needed += donated
        for_children = f"{SIZE.show(donated)} for its children, " * bool(donated)
        yield PROGRAM_TOO_LARGE(
            f"`{name}` needs {SIZE.show(needed)}: {SIZE.show(image)} for its file, "
            f"{SIZE.show(data)} of variables, {for_children}"
            f"and {SIZE.show(MINIMUM_STACK)} for the least stack",
            project.system_tree.label("enclaves", name, "memory"),
            help=f"give it {SIZE.show(needed)} or more; all that is over goes to the stack",
        )


def firmware_fits_the_flash(project: Project, bl1: Path, flash: Path) -> Iterator[Diagnostic]:
    firmware = project.board.firmware
    for key, what, size, limit in (
        ("fip_offset", "BL1", bl1.stat().st_size, firmware.fip_offset),
        ("flash_size", "the firmware", flash.stat().st_size, firmware.flash_size),
    ):
        if size > limit:
            yield FIRMWARE_TOO_LARGE(
                f"{what} takes {SIZE.show(size)} of flash, and has {SIZE.show(limit)}",
                project.board_tree.label("firmware", key),
                help=f"check `{key}`, or make the firmware smaller",
            )


def linux_images_are_apart(project: Project, kernel: Path, initramfs: Path) -> Iterator[Diagnostic]:
    linux, label = project.board.linux, project.board_tree.label
    with kernel.open("rb") as file:
        kernel_size = int.from_bytes(file.read(64)[_KERNEL_SIZE_FIELD], "little")
    (low, low_size, low_name), (high, high_size, high_name) = sorted(
        [
            (linux.kernel_address, kernel_size, "kernel"),
            (linux.initramfs_address, initramfs.stat().st_size, "initramfs"),
        ]
    )
    higher = f"the {high_name} ({high:#x}..{high + high_size:#x})"
    at = label("linux", f"{high_name}_address")
    if low + low_size > high:
        message = f"the {low_name} ({low:#x}..{low + low_size:#x}) runs into {higher}"
        yield IMAGES_OVERLAP(message, at, label("linux", f"{low_name}_address"))
    if high + high_size > project.board.memory.normal.end:
        yield OUTSIDE_RAM(f"{higher} runs past Linux's RAM", at, help="load it lower")
    # Linux holds it twice while it unpacks it, and lets its files fill only half of the RAM.
    if (size := initramfs.stat().st_size) > project.board.memory.normal.size // 3:
        message = f"the initramfs has {size >> 20}MiB, which is over a third of Linux's RAM"
        remedy = "add fewer files, or use kas, whose image is on a disk"
        yield OUTSIDE_RAM(message, project.system_tree.label("linux", "files"), help=remedy)
