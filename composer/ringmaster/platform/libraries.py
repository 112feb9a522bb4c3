"""The values of `libraries`, for an enclave and for a service."""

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
# No description names it.
_LWIP = Library("lwip", "")
LIBRARIES = {each.name: each for each in (_MBEDTLS, _EIGEN, _LWIP)}


@dataclass(frozen=True)
class ServiceLibrary:
    dependency: str
    """Its name in the quick build."""
    yocto_recipe: str
    link_options: str
    is_shared: bool = False
    """Whether the quick image must have it, and a C library, as the program runs."""


SERVICE_LIBRARIES = {
    "teec": ServiceLibrary("teec", "optee-client", "-lteec", is_shared=True),
    "mbedtls": ServiceLibrary("linux-mbedtls", "ringmaster-mbedtls-linux", _MBEDTLS.link_options),
}

# What a program with sealed folders is linked with.
SEALING_OPTION = "-lringmaster-sealed"
SEALING_NEEDS = (_MBEDTLS.name,)
# And a `posix` client of a network.
SOCKETS_OPTION = "-lringmaster-sockets"
SOCKETS_NEED = (_LWIP.name,)
