"""What to do about a header or a function that the compiler or the linker can't find."""

import re
from collections.abc import Collection

from ringmaster.base.text import only_if
from ringmaster.platform.runtimes.runtime import Runtime

_MISSING = re.compile(rb"fatal error: (\S+): No such file or directory")
_OF_LINUX = re.compile(rb"(linux|asm|asm-generic)/.*")
_OF_MBEDTLS = re.compile(rb"(mbedtls|psa)/.*")
_LEFT_OUT_OF_MBEDTLS = re.compile(
    rb"(?:undefined reference to|implicit declaration of function) \W+((?:mbedtls|psa)_\w+)"
)
_OF_THE_C_LIBRARY = re.compile(
    rb"((sys|net|netinet|arpa)/.*|ctype|dirent|endian|err|errno|fcntl|getopt"
    rb"|inttypes|locale|malloc|netdb|poll|pthread|regex|sched|setjmp|signal|strings"
    rb"|termios|time|unistd|wchar|wctype|ringmaster/posix)\.h"
)
_OF_EIGEN = re.compile(rb"(eigen3/)?(unsupported/)?Eigen/.*")
_UNDEFINED = rb"(?:undefined reference to|implicit declaration of function) \W+"
# What only a C or C++ library has, each with the compiler's or the linker's complaint.
_HOSTED = {
    "heap": _UNDEFINED + rb"(operator new|(malloc|[cr]e?alloc|aligned_alloc|free)\b)",
    "exceptions": rb"exception handling disabled|" + _UNDEFINED + rb"(__cxa_(?!at)|__gxx_pers)",
    "RTTI": rb"-fno-rtti|" + _UNDEFINED + rb"(__dynamic_cast|vtable for __cxxabiv1)",
    "C++ library beyond its templates": _UNDEFINED + rb"(\w+ for )?std::",
    "C library": _UNDEFINED
    + rb"(v?[fs]?printf|f?puts|putchar|f(open|write|flush)|std(out|err)|qsort|rand|ato[fil]"
    + rb"|strto\w+|getenv|pthread_\w+|__errno_location)\b",
}


def header_hint(line: bytes, runtime: Runtime, libraries: Collection[str] = ()) -> str | None:
    """For a line of the compiler's output, if the runtime or the libraries are the cause."""
    if "mbedtls" in libraries and (left_out := _LEFT_OUT_OF_MBEDTLS.search(line)):
        function = left_out[1].decode()
        return f"include the header of `{function}`, or see in docs/posix.md what Mbed TLS has here"
    if not runtime.has_libc:
        for what in (what for what, form in _HOSTED.items() if re.search(form, line)):
            return f"a `{runtime.name}` program has no {what}; for that, add `runtime: posix`"
    if not (missing := _MISSING.search(line)):
        return None
    header = missing[1].decode(errors="replace")
    if _OF_LINUX.fullmatch(missing[1]):
        return f"enclaves have none of Linux's own headers; define what you need of <{header}>"
    if _OF_MBEDTLS.fullmatch(missing[1]) and "mbedtls" not in libraries:
        keys = only_if(not runtime.has_libc, "`runtime: posix` and ") + "`libraries: [mbedtls]`"
        return f"for <{header}>, add {keys}"
    if _OF_EIGEN.fullmatch(missing[1]) and "eigen" not in libraries:
        return f"for <{header}>, add `libraries: [eigen]`"
    if not runtime.has_libc and _OF_THE_C_LIBRARY.fullmatch(missing[1]):
        return f"a `{runtime.name}` program has no C library; for <{header}>, add `runtime: posix`"
    return None
