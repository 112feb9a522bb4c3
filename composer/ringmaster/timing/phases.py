"""How long data waits between two tasks whose releases are in step."""

import math
from typing import NamedTuple

from ringmaster.base.units import NANOSECONDS, divide_up


class Phase(NamedTuple):
    """Times are in ticks, since a period that is rounded may no longer divide another."""

    period: int
    offset: int
    hertz: int
    core: int
    priority: int
    """The same for all under EDF."""


def longest_handover(sender: Phase, response: int, receiver: Phase) -> int:
    """In nanoseconds, from a sender's release to that of the first job that is sure of its data."""
    # A less urgent job on the same core can't start while the sender's is under way.
    runs_first = sender.core == receiver.core and sender.priority > receiver.priority
    ready = 0 if runs_first else divide_up(response * sender.hertz, NANOSECONDS)
    common = math.gcd(sender.period, receiver.period)
    wait = (receiver.offset - sender.offset - ready) % common + receiver.period - common
    return divide_up((ready + wait) * NANOSECONDS, sender.hertz)
