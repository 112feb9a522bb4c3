"""musl, compiled once for all of a user's outputs."""

from pathlib import Path

from ringmaster.backends.quick_image.inputs import Inputs
from ringmaster.backends.quick_image.once import built_once, installed_once
from ringmaster.backends.quick_image.packages import COMPILER, MUSL
from ringmaster.base.host import CROSS
from ringmaster.base.output import File, component_files, fingerprint

_SETTINGS = ("sdk/posix/musl/", "sdk/probes.mk")
# Debugging data names musl's files `musl/...`, wherever the cache is.
_CFLAGS = "-O2 -g -ffile-prefix-map={source}=musl -ffile-prefix-map={folder}=."


def sdk_sources() -> dict[str, File]:
    return dict(each for name in ("sdk", "abi", "normal-world") for each in component_files(name))


def built_musl(cache: Path, inputs: Inputs) -> Path:
    """The folder for MUSL_BUILD."""
    source = inputs.folders[MUSL]

    def arguments(folder: Path) -> list[str]:
        return [
            *("-C", f"{folder}/src/sdk/posix", "musl", f"MUSL={source}", f"O={folder}"),
            *(f"CC={CROSS}gcc", f"AR={CROSS}ar"),
            f"CFLAGS={_CFLAGS.format(source=source, folder=folder)}",
        ]

    files = sdk_sources()
    settings = fingerprint({name: files[name] for name in files if name.startswith(_SETTINGS)})
    key = source.name, inputs.folders[COMPILER].name, settings, _CFLAGS
    return built_once("musl", cache / "musl", key, files, arguments, inputs.environment) / "musl"


def built_libm(cache: Path, inputs: Inputs) -> Path:
    """musl's mathematics alone, for `runtime: ring`."""
    folders = {"MUSL": inputs.folders[MUSL]}
    return installed_once("libm", cache, inputs, "sdk/libm", folders) / "libm"
