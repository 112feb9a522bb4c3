"""`ringmaster sdk`: the libraries and rules with which users' own builds link enclaves."""

import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from ringmaster.backends.quick_image.dependencies import DEPENDENCIES, inputs_for
from ringmaster.backends.quick_image.downloads import EXPORTED_LOCK, exported_folder
from ringmaster.backends.quick_image.inputs import Inputs, obtain_inputs
from ringmaster.backends.quick_image.lock import read_lock
from ringmaster.backends.quick_image.musl import built_musl, sdk_sources
from ringmaster.backends.quick_image.packages import COMPILER, CXX_COMPILER, EIGEN, LWIP, MUSL
from ringmaster.backends.quick_image.unpacking import PROGRAMS
from ringmaster.base.host import CROSS, cache_folder, run_make
from ringmaster.base.output import File, OutputFolder, claim_argument

# Each dependency, with its place in the SDK.
_FOR_C = {"mbedtls": "posix", "libm": "libm"}
_FOR_CXX = {"libcxx-headers": "c++", "libcxx": "posix"}


def write_sdk(folder: Path, lock_path: Path | None, with_cxx: bool) -> list[Path]:
    """Returns the folders with the compilers that have built it."""
    cache = cache_folder()
    places = _FOR_C | _FOR_CXX if with_cxx else _FOR_C
    if _can_be_had([LWIP]):
        places = places | {LWIP: "posix"}
    names = [COMPILER, *inputs_for(places)]
    if with_cxx and _can_be_had([EIGEN]):
        names.append(EIGEN)
    with claim_argument(folder) as output:
        inputs = obtain_inputs(cache, lock_path, names)
        musl_build = built_musl(cache, inputs)
        copies = {DEPENDENCIES[n].folder(cache, inputs): place for n, place in places.items()}
        if EIGEN in names:  # where CMake's find_package looks
            eigen = inputs.folders[EIGEN] / "usr"
            copies |= {eigen / e: f"posix/{e}" for e in ("include/eigen3", "share/eigen3")}
        # In the cache, because make can't cope with every path that a user may choose.
        with tempfile.TemporaryDirectory(prefix="sdk-", dir=cache) as scratch:
            output.publish(_installed(Path(scratch), inputs, musl_build, copies))
    return [inputs.folders[name] / PROGRAMS for name in (COMPILER, CXX_COMPILER) if name in names]


def can_have_cxx() -> bool:
    return _can_be_had(inputs_for(_FOR_CXX))


def _can_be_had(names: Iterable[str]) -> bool:
    """An export that takes the mirror's place has only what its lock file has."""
    lock = read_lock(folder / EXPORTED_LOCK) if (folder := exported_folder()) else None
    return not lock or lock.inputs.keys() >= set(names)


def _installed(
    scratch: Path, inputs: Inputs, musl_build: Path, copies: Mapping[Path, str]
) -> dict[str, File]:
    musl = inputs.folders[MUSL]
    OutputFolder(scratch / "ringmaster").publish(sdk_sources())
    maps = f"-ffile-prefix-map={scratch}=. -ffile-prefix-map={musl}=musl"
    maps += f" -ffile-prefix-map={musl_build}=musl"
    common = [f"CC={CROSS}gcc", f"AR={CROSS}ar", f"OBJCOPY={CROSS}objcopy", f"CFLAGS=-O2 -g {maps}"]
    common += ["install", f"DESTDIR={scratch}", "sdkdir=/installed"]
    ring = ["-C", f"{scratch}/ringmaster/sdk", f"O={scratch}/sdk"]
    run_make("libringmaster", [*ring, *common], inputs.environment)
    posix = ["-C", f"{scratch}/ringmaster/sdk/posix", f"O={scratch}/posix/objects"]
    posix += [f"MUSL={musl}", f"MUSL_BUILD={musl_build}"]
    run_make("the C library", [*posix, *common], inputs.environment)
    root = scratch / "installed"
    for source, place in copies.items():
        shutil.copytree(source, root / place, dirs_exist_ok=True)
    files = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    return {name: File(p.read_bytes(), bool(p.stat().st_mode & 0o100)) for name, p in files.items()}
