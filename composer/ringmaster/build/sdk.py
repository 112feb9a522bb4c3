"""`ringmaster sdk`: the libraries and rules with which users' own builds link enclaves."""

import shutil
import tempfile
from pathlib import Path

from ringmaster.build.host import COMPILER_TOOLS, CROSS, cache_folder, require, run_make
from ringmaster.build.inputs import obtain_mbedtls, obtain_musl
from ringmaster.build.mbedtls import mbedtls_for_enclaves
from ringmaster.build.musl import built_musl, sdk_sources
from ringmaster.errors import UsageError
from ringmaster.output import File, OutputFolder, claim


def write_sdk(folder: Path, lock_path: Path | None) -> None:
    require(COMPILER_TOOLS)
    cache = cache_folder()
    try:
        OutputFolder(folder)
    except UsageError as refusal:
        raise UsageError(str(refusal), "name a new or empty folder") from None  # there is no -o
    with claim(folder) as output:
        musl = obtain_musl(cache, lock_path)
        musl_build = built_musl(cache, musl)
        mbedtls = mbedtls_for_enclaves(cache, obtain_mbedtls(cache, lock_path), musl_build)
        # In the cache, because make can't cope with every path that a user may choose.
        with tempfile.TemporaryDirectory(prefix="sdk-", dir=cache) as scratch:
            output.publish(_installed(Path(scratch), musl, musl_build, mbedtls))


def _installed(scratch: Path, musl: Path, musl_build: Path, mbedtls: Path) -> dict[str, File]:
    OutputFolder(scratch / "ringmaster").publish(sdk_sources())
    maps = f"-ffile-prefix-map={scratch}=. -ffile-prefix-map={musl}=musl"
    maps += f" -ffile-prefix-map={musl_build}=musl"
    common = [f"CC={CROSS}gcc", f"AR={CROSS}ar", f"OBJCOPY={CROSS}objcopy", f"CFLAGS=-O2 -g {maps}"]
    common += ["install", f"DESTDIR={scratch}", "sdkdir=/installed"]
    run_make("libringmaster", ["-C", f"{scratch}/ringmaster/sdk", f"O={scratch}/sdk", *common])
    posix = ["-C", f"{scratch}/ringmaster/sdk/posix", f"O={scratch}/posix/objects"]
    run_make("the C library", [*posix, f"MUSL={musl}", f"MUSL_BUILD={musl_build}", *common])
    root = scratch / "installed"
    shutil.copytree(mbedtls, root / "posix", dirs_exist_ok=True)
    return {
        path.relative_to(root).as_posix(): File(
            path.read_bytes(), bool(path.stat().st_mode & 0o100)
        )
        for path in root.rglob("*")
        if path.is_file()
    }
