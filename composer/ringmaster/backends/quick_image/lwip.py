"""lwIP, for the sockets of a network's `posix` clients."""

from pathlib import Path

from ringmaster.backends.quick_image.inputs import Inputs
from ringmaster.backends.quick_image.musl import built_musl, sdk_sources
from ringmaster.backends.quick_image.once import installed_once
from ringmaster.backends.quick_image.packages import LWIP


def built_lwip(cache: Path, inputs: Inputs) -> Path:
    folders = {"LWIP": inputs.folders[LWIP], "LIBC_HEADERS": built_musl(cache, inputs) / "include"}
    headers = [name for name in sdk_sources() if name.endswith(".h")]
    return (
        installed_once("lwIP", cache, inputs, "sdk/posix/lwip", folders, headers=headers) / "posix"
    )
