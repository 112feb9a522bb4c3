from dataclasses import dataclass


@dataclass(frozen=True)
class Runtime:
    """A value of an enclave's `runtime`."""

    name: str
    about: str
    """A sentence for the key's description."""
    base: str
    """The runtime under whose name each language has the rules that build it."""
    has_libc: bool
    """Whether it links musl and the POSIX layer, and not libringmaster alone."""
    least_memory: int
    memory_holds: str
    least_quota: int
    quota_holds: str
    least_heap: int = 0
    sdk_folder: str | None = None
    """A folder of sdk/ with more sources and headers, which are compiled into each program."""
