"""What the supervisor and sdk/host/system/join.c say to each other."""

import struct
from enum import IntEnum

from ringmaster.plan.devices import DevicePlan

MESSAGE = struct.Struct("=q48s")
"""A request, or in an answer the status, and then a system call's six registers."""
REGISTERS = struct.Struct("=6q")

# Each of these variables holds a descriptor that the process inherits.
SUPERVISOR, CHANNELS, SIGNALS = "RINGMASTER_SUPERVISOR", "RINGMASTER_CHANNELS", "RINGMASTER_SIGNALS"


class Request(IntEnum):
    READY = 0
    """Its answer starts the program, and has the time of power-on and the count of restarts."""
    FINDING = 1
    """A sanitizer is about to report, and to end the process. It has no answer."""
    SPAWN = 2
    SIGNAL = 3
    REAP = 4


def device_variable(device: DevicePlan) -> str:
    """It holds the path of the device's terminal."""
    return f"RINGMASTER_DEVICE_{device.name}"
