"""`ringmaster sdk`: the libraries and rules with which users' own builds link enclaves."""

import shutil
import tempfile
from pathlib import Path

from ringmaster.backends.quick_image.inputs import Inputs, obtain_inputs
from ringmaster.backends.quick_image.mbedtls import mbedtls_for_enclaves
from ringmaster.backends.quick_image.musl import built_musl, sdk_sources
from ringmaster.backends.quick_image.packages import COMPILER, MBEDTLS, MUSL
from ringmaster.backends.quick_image.unpacking import PROGRAMS
from ringmaster.base.host import CROSS, cache_folder, run_make
from ringmaster.base.output import File, OutputFolder, claim_argument


def write_sdk(folder: Path, lock_path: Path | None) -> Path:
    """Returns the folder with the compiler that has built it."""
    cache = cache_folder()
    with claim_argument(folder) as output:
        inputs = obtain_inputs(cache, lock_path, (COMPILER, MUSL, MBEDTLS))
        musl_build = built_musl(cache, inputs)
        mbedtls = mbedtls_for_enclaves(cache, inputs)
        # In the cache, because make can't cope with every path that a user may choose.
        with tempfile.TemporaryDirectory(prefix="sdk-", dir=cache) as scratch:
            output.publish(_installed(Path(scratch), inputs, musl_build, mbedtls))
    return inputs.folders[COMPILER] / PROGRAMS


def _installed(scratch: Path, inputs: Inputs, musl_build: Path, mbedtls: Path) -> dict[str, File]:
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
    shutil.copytree(mbedtls, root / "posix", dirs_exist_ok=True)
    files = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    return {name: File(p.read_bytes(), bool(p.stat().st_mode & 0o100)) for name, p in files.items()}
