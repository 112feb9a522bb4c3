"""What can be known only once the programs are linked."""

from collections.abc import Iterator
from pathlib import Path

from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile

from ringmaster.diagnostics import Diagnostic
from ringmaster.model.project import Project
from ringmaster.model.units import SIZE
from ringmaster.rules.footprint import IMAGE_BASE, MINIMUM_STACK, whole_pages

_KERNEL_SIZE_FIELD = slice(16, 24)  # of an arm64 Image's header; it includes the kernel's bss


def program_can_be_loaded(project: Project, name: str, program: Path) -> Iterator[Diagnostic]:
    """Makes the same demands as the kernel's loader, where a user's source can break them."""
    with program.open("rb") as file:
        segments = [
            segment.header
            for segment in ELFFile(file).iter_segments("PT_LOAD")
            if segment.header.p_memsz
        ]
    writable = [segment for segment in segments if segment.p_flags & P_FLAGS.PF_W]
    if any(segment.p_flags & P_FLAGS.PF_X for segment in writable) or any(
        segment.p_filesz != segment.p_memsz for segment in segments if segment not in writable
    ):
        yield Diagnostic(
            "program-not-loadable",
            f"`{name}` has a section that is neither code, constants nor data",
            "remove its `section` attributes",
            project.system_tree.label("enclaves", name, "source"),
        )
    data = sum(whole_pages(segment.p_memsz) for segment in writable)
    extent = max(segment.p_vaddr + segment.p_memsz for segment in segments) - IMAGE_BASE
    image = whole_pages(program.stat().st_size)
    needed = max(image + data + MINIMUM_STACK, whole_pages(extent))
    if needed > project.system.enclaves[name].memory:
        yield Diagnostic(
            "program-too-large",
            f"`{name}` needs {SIZE.show(needed)}: {SIZE.show(image)} for its file, "
            f"{SIZE.show(data)} of variables, and {SIZE.show(MINIMUM_STACK)} for the least stack",
            f"give it {SIZE.show(needed)} or more; all that is over goes to the stack",
            project.system_tree.label("enclaves", name, "memory"),
        )


def firmware_fits_the_flash(project: Project, bl1: Path, flash: Path) -> Iterator[Diagnostic]:
    firmware = project.board.firmware
    for key, what, size, limit in (
        ("fip_offset", "BL1", bl1.stat().st_size, firmware.fip_offset),
        ("flash_size", "the firmware", flash.stat().st_size, firmware.flash_size),
    ):
        if size > limit:
            yield Diagnostic(
                "firmware-too-large",
                f"{what} takes {SIZE.show(size)} of flash, and has {SIZE.show(limit)}",
                f"check `{key}`, or make the firmware smaller",
                project.board_tree.label("firmware", key),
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
        also = (label("linux", f"{low_name}_address"),)
        yield Diagnostic("images-overlap", message, "move them further apart", at, also)
    if high + high_size > project.board.memory.normal.end:
        yield Diagnostic("outside-ram", f"{higher} runs past Linux's RAM", "load it lower", at)
