"""Secure memory that enclaves share."""

from typing import Annotated

from ringmaster.base.units import SIZE
from ringmaster.model.fields import Name, Section, Text, optional, quantity, required
from ringmaster.model.linux_side import Tags


class SharedRegion(Section):
    """Secure memory that starts as zeroes, and outlasts every restart."""

    size: Annotated[int, quantity(SIZE, 1, 1 << 30)] = required("Whole pages of 4KiB.")
    writers: tuple[Name, ...] = optional((), "The enclaves that may read and write it.")
    readers: tuple[Name, ...] = optional((), "Those that may only read it.")
    devices: tuple[Text, ...] = optional(
        (), "Owned bus masters that use it for DMA. With any, it is not cached."
    )
    secrecy: Tags | None = optional(
        None,
        "The secrets that it holds, and the only ones that may enter it. Without the key, it takes "
        "on its writers'.",
    )
    integrity: Tags | None = optional(
        None,
        "Its tags of trust, which every writer must have. Without the key, it takes on its "
        "writers'.",
    )
