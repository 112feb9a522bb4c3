from ringmaster.platform.runtimes.runtime import Runtime

POSIX = Runtime(
    name="posix",
    about="`posix` ones are unmodified C or C++ programs, with musl as their C library.",
    base="posix",
    has_libc=True,
    least_memory=124 << 10,  # what an empty `main` needs
    memory_holds="the C library, a stack and a heap",
    least_quota=32 << 10,
    quota_holds="the C library's buffers",
    least_heap=24 << 10,
)
