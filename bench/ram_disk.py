"""An ext4 file system in the guest's RAM, so that files cost what they do in a device's cache."""

import lzma
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

_MODULES = ("crc16", "crc32c_generic", "mbcache", "jbd2", "ext4", "brd")
_KIBIBYTES = 512 << 10
_CHUNK = 16 << 10
_NO_WRITEBACK = {"dirty_ratio": 95, "dirty_background_ratio": 90, "dirty_writeback_centisecs": 0}


def mounting_commands(linux: Path, root: Path, mount_point: str) -> Iterator[str]:
    """Writes what they need in `root`. `linux` is the kernel's unpacked package."""
    for name in _MODULES:
        module = next(linux.rglob(f"{name}.ko.xz"))
        (root / module.stem).write_bytes(lzma.decompress(module.read_bytes()))
        yield f"insmod /{module.stem}" + f" rd_nr=1 rd_size={_KIBIBYTES}" * (name == "brd")
    # busybox can't make a journal, and a whole image would take long to copy.
    with tempfile.NamedTemporaryFile() as image:
        command = ["/usr/sbin/mke2fs", "-qF", "-t", "ext4", "-b", "4096", image.name]
        subprocess.run([*command, f"{_KIBIBYTES}k"], check=True, capture_output=True)
        for number, chunk in enumerate(iter(lambda: image.read(_CHUNK), b"")):
            if chunk != bytes(_CHUNK):
                (root / f"chunk{number}").write_bytes(chunk)
                yield f"dd if=/chunk{number} of=/dev/ram0 bs={_CHUNK} seek={number} status=none"
    yield f"mkdir {mount_point}; mount -t ext4 -o noinit_itable,commit=600 /dev/ram0 {mount_point}"
    # No writeback amid a sample. Its threads can be left on the core that an enclave keeps.
    for name, value in _NO_WRITEBACK.items():
        yield f"echo {value} >/proc/sys/vm/{name}"
