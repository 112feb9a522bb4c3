"""What a boot flow has decided."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ringmaster.base.diagnostics import Label


@dataclass(frozen=True)
class SizeLimit:
    title: str
    file: str
    """In the quick build's folder."""
    start: int
    end: int
    key: str
    at: Label


@dataclass(frozen=True)
class Medium:
    """A disk with the firmware, Linux and its root file system. Under Yocto, wic makes it."""

    file: str
    arguments: Mapping[str, str]
    inputs: tuple[str, ...]
    """The entries of the lock file that it needs."""
    parts: Mapping[str, str]
    """What the manifest lists of it, with their paths in the quick build's folder."""
    command_line: str
    """The file of the output that has Linux's arguments."""
    command_line_prefix: str = ""


@dataclass(frozen=True)
class UBootPlan:
    defconfig: str
    address: int
    boot_command: str
    ddr_firmware: tuple[str, ...]
    mmc: int


@dataclass(frozen=True)
class BootPlan:
    makefile: str
    """In firmware/."""
    arguments: Mapping[str, str]
    firmware: str
    """What the Makefile makes, without `.bin`."""
    has_fip: bool
    """Whether BL1 and BL2 load the other stages, and so can check their signatures."""
    about: str
    """Yocto's image."""
    tfa_options: tuple[str, ...] = ()
    size_limits: tuple[SizeLimit, ...] = ()
    medium: Medium | None = None
    u_boot: UBootPlan | None = None
    yocto_layers: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """More files of the output, each with its template."""
    layer_files: Mapping[str, str] = field(default_factory=dict)
    facts: Mapping[str, object] = field(default_factory=dict)
    """For those templates."""
