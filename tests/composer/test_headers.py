"""The help that follows a compiler's complaint of a missing header."""

import pytest

from ringmaster.backends.quick_image.headers import header_hint
from ringmaster.platform.runtimes import RUNTIMES


@pytest.mark.parametrize(
    ("header", "runtime", "advice"),
    [
        ("time.h", "ring", "for <time.h>, add `runtime: posix`"),
        ("Eigen/Dense", "ring", "add `libraries: [eigen]`"),
        ("sys/socket.h", "ring", "add `runtime: posix`"),
        ("linux/input.h", "ring", "none of Linux's own headers"),
        ("linux/input.h", "posix", "none of Linux's own headers"),
        ("sys/queue.h", "posix", None),
        ("mymath.h", "ring", None),
        ("mbedtls/ssl.h", "posix", "add `libraries: [mbedtls]`"),
        ("psa/crypto.h", "ring", "add `runtime: posix` and `libraries: [mbedtls]`"),
    ],
)
def test_a_missing_header_is_explained_only_if_the_runtime_is_the_cause(header, runtime, advice):
    line = f"a/main.c:1:10: fatal error: {header}: No such file or directory\n"

    hint = header_hint(line.encode(), RUNTIMES[runtime])

    assert advice in (hint or "") if advice else hint is None


def test_with_mbed_tls_only_a_function_that_it_leaves_out_is_explained():
    header = b"a/main.c:1:10: fatal error: mbedtls/config.h: No such file or directory"
    function = b"a/main.c:7: undefined reference to `mbedtls_md5'"

    assert header_hint(header, RUNTIMES["posix"], ["mbedtls"]) is None
    assert header_hint(function, RUNTIMES["posix"]) is None
    assert "`mbedtls_md5`" in header_hint(function, RUNTIMES["posix"], ["mbedtls"])
