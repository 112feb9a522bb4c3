"""The ratio of two things that were measured in turns, and how sure it is."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

_RISK = 0.05


class Ratio(NamedTuple):
    median: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.median:.3f} ({self.low:.3f} to {self.high:.3f})"


def paired_ratio(ours: Sequence[float], theirs: Sequence[float]) -> Ratio:
    """The median of the pairs' ratios, with the sign test's 95% interval.

    That assumes nothing about their spread. Under six pairs it is less sure, and is their range.
    """
    ratios = sorted(a / b for a, b in zip(ours, theirs, strict=True))
    count = len(ratios)

    def chance_of_at_most(below: int) -> float:
        return sum(math.comb(count, each) for each in range(below + 1)) / (1 << count)

    dropped = 0
    while 2 * chance_of_at_most(dropped + 1) <= _RISK:
        dropped += 1
    return Ratio(statistics.median(ratios), ratios[dropped], ratios[-1 - dropped])
