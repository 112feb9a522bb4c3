"""What a device keeps between boots, and what rests on that. Each text is what an editor shows."""

from typing import Annotated, Literal

from ringmaster.base.units import NANOSECONDS, SIZE
from ringmaster.model.devices import Address
from ringmaster.model.fields import (
    Duration,
    Section,
    host_path,
    integer,
    matching,
    optional,
    quantity,
    required,
)

LAST_VERSION = 2**32 - 1

SecretFile = Annotated[
    str,
    matching(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}", "a file's name, of letters, digits and `_.-`"),
]


class BoardVault(Section):
    driver: Literal["cfi-intel"] = required(
        "NOR flash with Intel's commands, as two chips of 16 bits side by side."
    )
    base: Address = required("The address of its first sector. It takes two.")
    sector_size: Annotated[int, quantity(SIZE, 4 << 10, 1 << 20)] = required(
        "What one erase clears, in both chips together."
    )

    @property
    def size(self) -> int:
        return 2 * self.sector_size


class WithoutVault(Section):
    """How to do without a vault, on a board that has none."""

    accept_risk: bool = optional(
        False,
        "Whether to accept that all devices share their keys, that whoever reads the firmware has "
        "them, and that Linux can bring back old sealed files and old updates after a reset.",
    )
    secret: SecretFile | None = optional(
        None, "The file in RINGMASTER_SECRETS whose text takes the place of each device's secret."
    )


class Update(Section):
    """Lets a newer program start in its place, if the maker has signed it."""

    key: Annotated[str, host_path("the path of a file")] = required(
        "The maker's public P-256 key, in PEM form, relative to the file that names it."
    )
    version: Annotated[int, integer(0, LAST_VERSION - 1)] = optional(
        1, "That of the program in the image. An update must have a higher one."
    )
    trial: Duration = optional(
        60 * NANOSECONDS,
        "An update that fails this soon gives way to the program before it. After that, older "
        "versions are refused.",
    )
