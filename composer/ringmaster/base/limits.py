"""The limits that the C code keeps. They are read from its headers, so each is written once."""

import functools
import re

from ringmaster.base.resources import DATA


@functools.cache
def c_constant(header: str, name: str) -> int:
    """The number that a header defines under that name."""
    found = re.search(rf"(?m)^#define {name} +(\w+?)U?L?$", (DATA / header).read_text())
    assert found, f"{header} has no {name}"
    return int(found[1], 0)


def abi_constant(header: str, name: str) -> int:
    return c_constant(f"abi/ringmaster/abi/{header}", name)


PAGE = abi_constant("memory.h", "RM_PAGE_SIZE")
IMAGE_BASE = abi_constant("memory.h", "RM_IMAGE_BASE")
MINIMUM_STACK = abi_constant("memory.h", "RM_MINIMUM_STACK")
RING_BYTES = abi_constant("memory.h", "RM_RING_PAGES") * PAGE
MAX_ENCLAVES = abi_constant("limits.h", "RM_MAX_ENCLAVES")
MAX_ARGUMENT_BYTES = abi_constant("limits.h", "RM_MAX_ARGUMENT_BYTES")
MAX_RAM_RANGES = abi_constant("limits.h", "RM_MAX_RAM_RANGES")
MAX_THREADS = abi_constant("limits.h", "RM_MAX_THREADS")
NAME_BYTES = 24 + abi_constant("smc.h", "RM_LONGEST_NAME")
"""The most that the kernel keeps for one name."""
