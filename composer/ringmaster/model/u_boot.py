"""The part of a board file for a machine that boots through U-Boot."""

from typing import Annotated

from ringmaster.model.fields import Section, Word, integer, matching, optional, required

Word32 = Annotated[int, integer(0, (1 << 32) - 1)]
TreeFile = Annotated[
    str, matching(r"[a-z0-9]+/[A-Za-z0-9_.+-]+\.dtb", "a path such as `vendor/board.dtb`")
]


class Write(Section):
    address: Word32 = required("A 32-bit register.")
    value: Word32 = required("What it is set to.")


class UBoot(Section):
    defconfig: Word = required("U-Boot's configuration for the board, from its `configs/`.")
    address: Word32 = required("Where U-Boot runs from: its `CONFIG_TEXT_BASE`.")
    mmc: Annotated[int, integer(0, 9)] = required("U-Boot's number for the SD card.")
    device_tree: TreeFile = required("Linux's, among the files in its kernel's package.")
    ddr_firmware: tuple[Word, ...] = required(
        "The four files with which SPL trains the RAM: the 1D code and data, and then the 2D."
    )
    set_up: dict[Word, tuple[Write, ...]] = optional(
        {},
        "By device, the writes that give it its clock and its pins. U-Boot makes them if the "
        "secure world has that device.",
    )
