from ringmaster.base.limits import PAGE, RING_BYTES
from ringmaster.platform.runtimes.runtime import Runtime

RING = Runtime(
    name="ring",
    about="`ring` programs use libringmaster.",
    base="ring",
    has_libc=False,
    least_memory=32 << 10,
    memory_holds="libringmaster and a stack",
    least_quota=RING_BYTES + PAGE,
    quota_holds="the rings and printing",
)
