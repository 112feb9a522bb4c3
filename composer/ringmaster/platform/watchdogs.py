"""Hardware watchdogs, each as the two writes that start it and the two that feed it."""

from collections.abc import Callable
from typing import NamedTuple

from ringmaster.base.units import NANOSECONDS

Write = tuple[int, int]
"""An offset, and a value."""


class Watchdog(NamedTuple):
    step: int
    """Of its timeout, in nanoseconds."""
    most_steps: int
    has_16_bits: bool
    writes: Callable[[int], tuple[Write, Write, Write, Write]]
    """From the timeout, in steps."""


def _imx2(steps: int) -> tuple[Write, Write, Write, Write]:
    control, service, power_down = 0x00, 0x02, 0x08
    # The other bits drive the reset pin at a timeout, and keep two software resets from firing.
    enabled = (steps - 1) << 8 | 0x3C
    return (power_down, 0), (control, enabled), (service, 0x5555), (service, 0xAAAA)


def _bcm2835(steps: int) -> tuple[Write, Write, Write, Write]:
    control, count, password, full_reset = 0x1C, 0x24, 0x5A000000, 0x20
    ticks = steps << 16 >> 3
    load, arm = (count, password | ticks), (control, password | full_reset)
    return load, arm, load, arm


WATCHDOGS = {
    "imx2-wdt": Watchdog(NANOSECONDS // 2, 256, True, _imx2),
    "bcm2835-wdt": Watchdog(NANOSECONDS // 8, 127, False, _bcm2835),
}
