"""A machine whose cores all run one instruction at a time together, so that time counts them."""

import array
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from ringmaster.backends.quick_image.image import Image

CORES = 2
"""QEMU's clock takes 1 ns for an instruction on either."""

_YIELD, _NOP = 0xD503203F, 0xD503201F


def options(round_us: int) -> tuple[str, ...]:
    """A shorter round lets a core hear the other sooner, and is slower to emulate."""
    return (
        *("-icount", "shift=0,sleep=off", "-rtc", "clock=vm,base=2025-01-01", "-seed", "1"),
        # The cores share out the time to this timer. The hub leads nowhere.
        *("-netdev", "hubport,id=unplugged,hubid=0"),
        *("-object", f"filter-buffer,id=pace,netdev=unplugged,interval={round_us}"),
        # The first core after the timer gets a longer turn. With this, that is one that stays off.
        *("-smp", str(CORES + 1)),
    )


def require_even(on_each_core: Sequence[float]) -> None:
    """Given how long each core took over the same work."""
    if max(on_each_core) > 1.01 * min(on_each_core):
        raise RuntimeError(f"this QEMU's cores differ in speed: {on_each_core}; try another round")


def never_resting(image: Image) -> Image:
    """A core that halts or yields gives the others its turn, which would make them faster.

    So Linux polls when it is idle, and its `yield` hints become what they are on a Cortex-A72.
    """
    words = array.array("I", image.kernel.read_bytes())
    kernel: Path = image.kernel.with_name("Image-without-yield")
    kernel.write_bytes(array.array("I", (_NOP if word == _YIELD else word for word in words)))
    arguments = (*image.kernel_args, "nohlt", f"nr_cpus={CORES}")
    return dataclasses.replace(image, kernel=kernel, kernel_args=arguments)
