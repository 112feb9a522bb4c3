"""The C++ library and Eigen, each made once for all of a user's outputs."""

from pathlib import Path

from ringmaster.backends.quick_image.inputs import Inputs
from ringmaster.backends.quick_image.musl import built_musl
from ringmaster.backends.quick_image.once import installed_once
from ringmaster.backends.quick_image.packages import CXX_COMPILER, EIGEN, LIBCXX


def libcxx_headers(cache: Path, inputs: Inputs) -> Path:
    folders = {"LLVM": inputs.folders[LIBCXX]}
    return installed_once("the C++ headers", cache, inputs, "sdk/cxx/headers", folders) / "c++"


def built_libcxx(cache: Path, inputs: Inputs) -> Path:
    folders = {
        "LLVM": inputs.folders[LIBCXX],
        "MUSL_BUILD": built_musl(cache, inputs),
        "LIBCXX_HEADERS_DIR": libcxx_headers(cache, inputs),
    }
    component, compiler = "sdk/cxx/library", CXX_COMPILER
    return installed_once("the C++ library", cache, inputs, component, folders, compiler) / "posix"


def eigen_headers(_: Path, inputs: Inputs) -> Path:
    return inputs.folders[EIGEN]
