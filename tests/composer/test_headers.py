"""The help that follows a compiler's complaint of a missing header."""

import pytest

from ringmaster.build.headers import header_hint


@pytest.mark.parametrize(
    ("header", "runtime", "advice"),
    [
        ("math.h", "ring", "for <math.h>, add `runtime: posix`"),
        ("sys/socket.h", "ring", "add `runtime: posix`"),
        ("linux/input.h", "ring", "none of Linux's own headers"),
        ("linux/input.h", "posix", "none of Linux's own headers"),
        ("sys/queue.h", "posix", None),
        ("mymath.h", "ring", None),
    ],
)
def test_a_missing_header_is_explained_only_if_the_runtime_is_the_cause(header, runtime, advice):
    line = f"a/main.c:1:10: fatal error: {header}: No such file or directory\n"

    hint = header_hint(line.encode(), runtime)

    assert advice in (hint or "") if advice else hint is None
