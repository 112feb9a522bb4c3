"""Compiles plugin.c for this machine, and tells it where to look in an image."""

import struct
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from elftools.elf.elffile import ELFFile

from ringmaster.backends.quick_image.image import Image
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import cache_folder, plain_environment
from ringmaster.base.resources import DATA
from ringmaster.tools.qemu.machine import Plugin
from ringmaster.tools.trace_points import trace_points

TOOLS = {"cc": "gcc"}

_WFI = 0xD503207F


@contextmanager
def plugin_for(image: Image, output: int) -> Iterator[Plugin]:
    """One that writes its records to that descriptor."""
    places = [f"{name}={at:#x}" for name, at in _places(image.symbols / "secure-os.elf")]
    with _compiled() as library:
        option = ",".join([f"/proc/self/fd/{library.fileno()}", f"output={output}", *places])
        yield Plugin(option, (library.fileno(), output))


def _compiled() -> BinaryIO:
    """The file has lost its name, so that no ending leaves it behind."""
    flags = ["-std=gnu11", "-O2", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
    flags += ["-shared", "-fPIC", "-ffreestanding", "-nostdlib"]
    flags += [
        f"-I{DATA / name}" for name in ("secure-os", "drill/secure", "abi", "sdk/libc/include")
    ]
    flags += [f"-I{Path(__file__).parent}"]
    # Nothing may be executed from /tmp on some machines.
    with tempfile.TemporaryDirectory(dir=cache_folder()) as folder:
        library = Path(folder, "plugin.so")
        compiler = subprocess.run(
            ["cc", *flags, "-o", library, Path(__file__).with_suffix(".c")],
            env=plain_environment(),
            capture_output=True,
            check=False,
        )
        if compiler.returncode:
            said = compiler.stderr.decode(errors="replace").strip()
            raise RingmasterError(f"cannot build the plugin that traces QEMU:\n{said}")
        return library.open("rb")


def _places(kernel: Path) -> Iterator[tuple[str, int]]:
    with kernel.open("rb") as file:
        elf = ELFFile(file)
        text = elf.get_section_by_name(".text")
        assert text
        yield from trace_points(elf, "FOR_TRACE").items()
        for position, (word,) in enumerate(struct.iter_unpack("<I", text.data())):
            if word == _WFI:
                yield "wfi", text["sh_addr"] + 4 * position
