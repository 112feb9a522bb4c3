"""What to do about a header that the compiler can't find."""

import re

_MISSING = re.compile(rb"fatal error: (\S+): No such file or directory")
_OF_LINUX = re.compile(rb"(linux|asm|asm-generic)/.*")
_OF_THE_C_LIBRARY = re.compile(
    rb"((sys|net|netinet|arpa)/.*|assert|complex|ctype|dirent|endian|err|errno|fcntl|fenv|getopt"
    rb"|inttypes|locale|malloc|math|netdb|poll|pthread|regex|sched|setjmp|signal|stdlib|strings"
    rb"|termios|tgmath|time|unistd|wchar|wctype|ringmaster/posix)\.h"
)


def header_hint(line: bytes, runtime: str) -> str | None:
    """For a line of the compiler's output, if the header is one that the runtime lacks."""
    if not (missing := _MISSING.search(line)):
        return None
    header = missing[1].decode(errors="replace")
    if _OF_LINUX.fullmatch(missing[1]):
        return f"enclaves have none of Linux's own headers; define what you need of <{header}>"
    if runtime == "ring" and _OF_THE_C_LIBRARY.fullmatch(missing[1]):
        return f"a `ring` program has no C library; for <{header}>, add `runtime: posix`"
    return None
