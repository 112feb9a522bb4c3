"""The register accesses that turn an SMMUv3 on. The kernel makes them at boot, in this order."""

from typing import NamedTuple

SPLIT = 6
"""The bits of a stream's ID that choose its entry in a table of the second level."""

COMMANDS = ((0x04, 31), (0x30, 0), (0x46, 0))
"""It forgets every stream's entry, and every translation, and then waits until that is so."""

_VALID_AND_STAGE2_ONLY = 0xD
_DEVICES_OWN_SHAREABILITY = 1 << 44
# As Linux's stage 2: 40-bit addresses in and out, from level 1, with 4 KiB pages, in AArch64.
_TRANSLATION = 0xA005800000000

STREAM_ENTRY = (_VALID_AND_STAGE2_ONLY, _DEVICES_OWN_SHAREABILITY, _TRANSLATION)
"""Its first three words. The fourth is the address of the page tables."""

_CONTROL = 0x20
_CONTROL_ANSWER = 0x24
_TABLE_ATTRIBUTES = 0x28
_BYPASS = 0x44
_STREAM_TABLE = 0x80
_STREAM_FORMAT = 0x88
_QUEUE = 0x90
_COMMANDS_GIVEN = 0x98
_COMMANDS_DONE = 0x9C

_TRANSLATES = 1 << 0
_TAKES_COMMANDS = 1 << 3
_CHECKS_ATS = 1 << 4
_ABORTS = 1 << 20
_UPDATES = 1 << 31
_TWO_LEVELS = 1 << 16
_SPLIT_SHIFT = 6
_ALL_BITS = 0xFFFFFFFF

QUEUE_BITS = 2
_POSITION_BITS = (2 << QUEUE_BITS) - 1


class Access(NamedTuple):
    """A `struct smmu_access`."""

    offset: int
    value: int
    awaited: int = 0
    with_ats: int = 0
    table: str = ""
    """A symbol, whose address is added to the value."""


def _control(value: int, with_ats: int = 0) -> tuple[Access, Access]:
    return (
        Access(_CONTROL, value, with_ats=with_ats),
        Access(_CONTROL_ANSWER, value, awaited=_ALL_BITS, with_ats=with_ats),
    )


def start_up(stream_bits: int) -> tuple[Access, ...]:
    return (
        Access(_BYPASS, 0, awaited=_UPDATES),
        Access(_BYPASS, _UPDATES | _ABORTS),
        Access(_BYPASS, 0, awaited=_UPDATES),
        *_control(0),
        Access(_TABLE_ATTRIBUTES, 0),
        Access(_STREAM_TABLE, 0, table="smmu_stream_table"),
        Access(_STREAM_FORMAT, _TWO_LEVELS | SPLIT << _SPLIT_SHIFT | stream_bits),
        Access(_QUEUE, QUEUE_BITS, table="smmu_commands"),
        Access(_COMMANDS_GIVEN, 0),
        Access(_COMMANDS_DONE, 0),
        # Without that check, a card could claim that it has translated an address itself.
        *_control(_TAKES_COMMANDS, with_ats=_CHECKS_ATS),
        Access(_COMMANDS_GIVEN, len(COMMANDS)),
        Access(_COMMANDS_DONE, len(COMMANDS), awaited=_POSITION_BITS),
        *_control(_TAKES_COMMANDS | _TRANSLATES, with_ats=_CHECKS_ATS),
    )
