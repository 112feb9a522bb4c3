"""How much of Ringmaster's own code runs with the secure world's rights in this system."""

from pathlib import Path
from typing import NamedTuple

from ringmaster.analysis.ownership import secured_devices
from ringmaster.base.resources import DATA
from ringmaster.features import FEATURES
from ringmaster.tools.report.subject import Subject

_ALWAYS = {
    "The kernel": (
        *(f"secure-os/{folder}/**/*" for folder in ("arch", "crypto", "kernel", "portable")),
        *("secure-os/features/*.h", "sdk/libc/string.c", "sdk/libc/include/st?in*.h"),
    ),
    "The dispatcher in TF-A": ("secure-os/tf-a/*",),
}
_STAGE2 = (
    "secure-os/arch/aarch64/stage2.S",
    "secure-os/tf-a/*_stage2.c",
    "secure-os/tf-a/*_tree.c",
)


class Code(NamedTuple):
    part: str
    lines: int
    is_built: bool = True


def _files(*patterns: str) -> set[Path]:
    return {path for pattern in patterns for path in DATA.glob(pattern)}


def _lines(files: set[Path]) -> int:
    sources = (path for path in files if path.suffix in (".c", ".h", ".S"))
    return sum(bool(line.strip()) for path in sources for line in path.read_bytes().splitlines())


def trusted_code(subject: Subject) -> list[Code]:
    """Empty for a system that is rejected, which has no image."""
    if not subject.product.ok:
        return []
    analysis, board, stage2 = subject.analysis, subject.analysis.board, _files(*_STAGE2)
    names = [*secured_devices(analysis), *filter(None, [board.secure_console or board.linux_uart])]
    kinds = (board.devices[name].driven_by.source for name in names)
    drivers = _files(
        *(f"secure-os/drivers/{name}.c" for name in (f"gicv{board.gic.version}", *kinds)),
        "secure-os/drivers/*.h",
    )
    found = [Code(part, _lines(_files(*patterns) - stage2)) for part, patterns in _ALWAYS.items()]
    found += [
        Code("Drivers", _lines(drivers)),
        Code("Other devices' drivers", _lines(_files("secure-os/drivers/*") - drivers), False),
        Code("Stage 2", _lines(stage2), board.isolation == "stage2"),
    ]
    for feature in (each for each in FEATURES if each.kernel_source):
        source = _files(f"secure-os/features/{feature.kernel_source}.c")
        found.append(Code(feature.title, _lines(source), feature.is_declared(analysis)))
    return found
