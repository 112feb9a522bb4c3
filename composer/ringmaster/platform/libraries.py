"""The values of an enclave's `libraries`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Library:
    name: str
    about: str
    """A sentence for the key's description."""
    link_options: str = ""
    needs_libc: bool = True
    yocto_recipe: str = ""
    """Another layer's, in place of `ringmaster-NAME`."""
    yocto_headers: str = ""
    """Where that one installs them, in the sysroot's include folder."""


_MBEDTLS = Library(
    "mbedtls",
    "`mbedtls` is Mbed TLS 3.6, for TLS and cryptography in a `posix` program.",
    link_options="-lmbedtls -lmbedx509 -lmbedcrypto",
)
_EIGEN = Library(
    "eigen",
    "`eigen` is Eigen 3.4, for linear algebra in C++.",
    needs_libc=False,
    yocto_recipe="libeigen",
    yocto_headers="eigen3",
)
LIBRARIES = {each.name: each for each in (_MBEDTLS, _EIGEN)}

# What a program with sealed folders is linked with.
SEALING_OPTION = "-lringmaster-sealed"
SEALING_NEEDS = (_MBEDTLS.name,)
