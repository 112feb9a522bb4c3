"""How much of Ringmaster's own code runs with the secure world's rights in this system."""

from pathlib import Path
from typing import NamedTuple

from ringmaster.feature_plan import FeaturePlan
from ringmaster.report.subject import Subject
from ringmaster.resources import DATA

_ALWAYS = {
    "The kernel": (
        *(f"secure-os/{folder}/**/*" for folder in ("arch", "core", "crypto", "kernel")),
        *("secure-os/features/*.h", "secure-os/features/calls.c", "sdk/libc/**/*"),
    ),
    "Drivers": ("secure-os/drivers/*",),
    "The dispatcher in TF-A": ("secure-os/tf-a/*",),
}
_FEATURES = {
    "channels": "Channels",
    "atomic": "Atomic sections",
    "attestation": "Attestation",
    "threads": "Tasks and locks",
    "bus": "The bus monitor",
    "names": "Names of channels, tasks and transfers",
}


class Code(NamedTuple):
    part: str
    lines: int
    is_built: bool = True


def _lines(*patterns: str) -> int:
    files: list[Path] = [path for pattern in patterns for path in DATA.glob(pattern)]
    sources = (path for path in files if path.suffix in (".c", ".h", ".S"))
    return sum(bool(line.strip()) for path in sources for line in path.read_bytes().splitlines())


def trusted_code(subject: Subject) -> list[Code]:
    """Empty for a system that is rejected, which has no image."""
    if not subject.product.ok:
        return []
    declared = FeaturePlan(subject.project).declared
    return [
        *(Code(part, _lines(*patterns)) for part, patterns in _ALWAYS.items()),
        *(
            Code(part, _lines(f"secure-os/features/{name}.c"), declared[name])
            for name, part in _FEATURES.items()
        ),
    ]
