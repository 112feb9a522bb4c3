"""What some programs are built with, and others are not. Each is made once for a cache."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ringmaster.backends.quick_image import cxx, rust
from ringmaster.backends.quick_image.inputs import FOR_ANY_IMAGE, Inputs
from ringmaster.backends.quick_image.lwip import built_lwip
from ringmaster.backends.quick_image.mbedtls import mbedtls_for_enclaves, mbedtls_for_services
from ringmaster.backends.quick_image.musl import built_libm, built_musl
from ringmaster.backends.quick_image.packages import (
    CXX_COMPILER,
    EIGEN,
    GLIBC,
    LIBCXX,
    LWIP,
    MBEDTLS,
    MUSL,
    RUST,
    TEEC,
)
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.services import ServiceProgram
from ringmaster.plan.system import Plan


class Dependency(NamedTuple):
    inputs: tuple[str, ...]
    """The lock file's entries that it takes, besides the C compiler."""
    folder: Callable[[Path, Inputs], Path]
    """Builds it, unless that cache has it. A library's folder has include/, and may have lib/."""


DEPENDENCIES = {
    "musl": Dependency((MUSL,), built_musl),
    "libm": Dependency((MUSL,), built_libm),
    "libcxx-headers": Dependency((CXX_COMPILER, LIBCXX), cxx.libcxx_headers),
    "libcxx": Dependency((CXX_COMPILER, LIBCXX, MUSL), cxx.built_libcxx),
    "mbedtls": Dependency((MBEDTLS, MUSL), mbedtls_for_enclaves),
    "lwip": Dependency((LWIP, MUSL), built_lwip),
    "eigen": Dependency((EIGEN,), cxx.eigen_headers),
    "rust-ring": Dependency((RUST,), partial(rust.built_library, "ring")),
    "rust-posix": Dependency((RUST,), partial(rust.built_library, "posix")),
    "linux-mbedtls": Dependency((MBEDTLS,), mbedtls_for_services),
    "teec": Dependency((TEEC, GLIBC), lambda _, inputs: inputs.folders[TEEC]),
}


def dependencies_of(enclaves: Iterable[EnclavePlan]) -> list[str]:
    names: list[str] = []
    for enclave in (each for each in enclaves if not each.is_binary):
        if enclave.runtime.has_libc:
            names.append("musl")
        names += [*enclave.dependencies, *enclave.libraries]
    return list(dict.fromkeys(names))


def service_dependencies(programs: Iterable[ServiceProgram]) -> list[str]:
    libraries = (library for each in programs for library in each.libraries.values())
    return list(dict.fromkeys(each.dependency for each in libraries))


def all_dependencies(plan: Plan) -> list[str]:
    return [*dependencies_of(plan.enclaves), *service_dependencies(plan.linux.programs)]


def inputs_for(dependencies: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for each in dependencies for name in DEPENDENCIES[each].inputs))


def inputs_of(plan: Plan) -> list[str]:
    """The names of those that its quick build needs."""
    for_the_medium = plan.boot.medium.inputs if plan.boot.medium else ()
    return [*FOR_ANY_IMAGE, *inputs_for(all_dependencies(plan)), *for_the_medium]
