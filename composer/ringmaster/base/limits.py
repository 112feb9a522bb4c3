"""The limits that the C code keeps. They are read from its headers, so each is written once."""

import functools
import re

from ringmaster.base.resources import DATA


@functools.cache
def _defined(header: str, name: str, pattern: str) -> str:
    found = re.search(rf"(?m)^#define {name} +{pattern}$", (DATA / header).read_text())
    assert found, f"{header} has no {name}"
    return found[1]


def c_constant(header: str, name: str) -> int:
    """The number that a header defines under that name."""
    return int(_defined(header, name, r"(\w+?)U?L?"), 0)


def c_string(header: str, name: str) -> str:
    return _defined(header, name, '"(.*)"')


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
SEALED_STORE = c_string("abi/ringmaster/abi/sealed.h", "RM_SEALED_STORE")
