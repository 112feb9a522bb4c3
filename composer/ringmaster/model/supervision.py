"""What follows when an enclave hangs or ends. Each field's text is what an editor shows."""

from typing import Annotated, Literal

from ringmaster.base.units import NANOSECONDS
from ringmaster.model.devices import WORD, Address, Pin
from ringmaster.model.fields import Cost, Duration, Name, Section, integer, optional, required

MachinePower = Literal["restart-linux", "reset", "power-off"]


class RestartPolicy(Section):
    """Limits on the restarts of `on_fault` and `on_exit`."""

    limit: Annotated[int, integer(0, 10**6)] | None = optional(
        None, "The most restarts in a row. By default there is no limit."
    )
    delay: Cost = optional(0, "The wait before the first. It doubles for each next one in a row.")
    longest_delay: Duration | None = optional(
        None, "The most that it grows to: by default 1s, or `delay` if that is longer."
    )
    reset_after: Duration = optional(
        60 * NANOSECONDS, "Once a life has lasted this long, the count and the wait start again."
    )
    then: Literal["stop", MachinePower] = optional(
        "stop", "What the secure OS does in place of a restart that would pass `limit`."
    )


class SafeWrite(Section):
    offset: Annotated[int, integer(0, WORD)] = required("The register's, from the device's `base`.")
    value: Annotated[int, integer(0, WORD)] = required("Its 32 bits.")


class SafeState(Section):
    """What the secure OS writes to a device at boot, and whenever its owner stops."""

    low: tuple[Pin, ...] = optional(
        (), "The GPIO pins to drive low. Those not listed become inputs."
    )
    high: tuple[Pin, ...] = optional((), "The GPIO pins to drive high.")
    writes: tuple[SafeWrite, ...] = optional(
        (), "For a device that its owner drives: the registers to write, in order."
    )


class HardwareWatchdog(Section):
    """The board's watchdog, which resets the machine unless it is fed."""

    timeout: Duration = required("How long it may go unfed.")
    requires: tuple[Name, ...] = required(
        "It is fed only while each of these enclaves runs, and is within its own `watchdog`."
    )


class BoardWatchdog(Section):
    driver: Literal["imx2-wdt", "bcm2835-wdt"] = required("Its kind.")
    base: Address = required("The address of its registers.")
