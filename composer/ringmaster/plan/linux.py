"""The decisions about Linux's side."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ringmaster.analysis.core import Analysis, enclaves
from ringmaster.analysis.ownership import all_claims, secured_devices
from ringmaster.analysis.proxies import (
    decided_proxy,
    memory_shares,
    proxies,
    user_id,
    user_of,
)
from ringmaster.analysis.reach import confined_masters, lost_disk, risks
from ringmaster.analysis.rootfs import (
    STANDARD_FOLDERS,
    STREAMS,
    folders_needed,
    is_opened_by_user,
    launcher_directory,
    owned_folder,
    resolved,
    written_on_the_root,
)
from ringmaster.base.addresses import whole_pages
from ringmaster.base.diagnostics import Label
from ringmaster.base.output import File
from ringmaster.base.text import slug
from ringmaster.base.units import NANOSECONDS
from ringmaster.model.linux_side import ROOT_USER, Proxy
from ringmaster.plan.boot import BootPlan
from ringmaster.plan.services import (
    ServicePlan,
    ServiceProgram,
    guard_arguments,
    path_and_port_options,
    plan_service,
)

_INIT_MANAGERS = {"sysvinit": "sysvinit", "busybox": "mdev-busybox", "systemd": "systemd"}
# As enum rm_power, from its lowest bit.
POWERS = {
    "power-off": "RM_POWER_OFF",
    "reset": "RM_POWER_RESET",
    "suspend": "RM_POWER_SUSPEND",
    "unplug": "RM_POWER_UNPLUG",
}
_RESTART = "RM_POWER_RESTART_LINUX"
ENCLAVE_POWERS = {key: POWERS[key] for key in ("power-off", "reset")} | {"restart-linux": _RESTART}
_USUAL_SILENCE = 3 * NANOSECONDS
# A panic then ends in a call to reset. The device tree's seed is the same in each life.
_RESTART_ARGUMENTS = ("panic=-1", "random.trust_bootloader=off")


@dataclass(frozen=True)
class Launcher:
    name: str
    enclave: str
    user: str
    restart: str
    arguments: tuple[str, ...]
    streams: Mapping[str, str]
    """What root opens for it. The arguments name those that it opens itself, as its user."""
    after: tuple[str, ...]
    """Launchers' names."""
    after_units: tuple[str, ...]
    folders: Mapping[str, str]
    """To be made where they are missing, parents first, each with its owner."""
    memory: int
    """The most that it may take of Linux's."""
    directory: str
    """Where it is started. The arguments name the one that it works in."""


@dataclass(frozen=True)
class LinuxPlan:
    launchers: tuple[Launcher, ...]
    services: tuple[ServicePlan, ...]
    guard: tuple[str, ...]
    """The arguments of ringmaster-guard, if the system has it."""
    accounts: tuple[str, ...]
    """Each as NAME:ID. The ID is its group's too."""
    folders: Mapping[str, str]
    """Those of all the launchers, but for the ones that Yocto has made."""
    files: Mapping[str, File]
    """By their paths in the image."""
    modules: tuple[str, ...]
    """Those of Ringmaster's that a feature adds."""
    kernel_args: tuple[str, ...]
    init_manager: str
    packages: tuple[str, ...]
    layers: Mapping[str, Mapping[str, File]]
    repos: tuple[tuple[str, Mapping[str, Any]], ...]
    """The board's and then the description's, each with its name."""
    yocto_only: tuple[str, ...]
    """The keys that the quick build passes over."""
    is_read_only: bool
    root_writers: tuple[str, ...]
    """The enclaves that a read-only root would fail."""
    lost_disk: tuple[str, ...]
    """The controllers that Yocto's disk needs, and Linux can't reach."""
    root: Literal["disk", "initramfs", "none"]
    """Where Yocto's root file system is."""
    initramfs_room: int
    largest_tmpfs: int
    powers: tuple[str, ...]
    silence: int
    """The ticks after which it counts as down."""
    copy_room: int | None
    """For its kernel and its initramfs, if the secure OS keeps them for a restart."""
    accepted_risks: tuple[str, ...]
    confined_masters: tuple[str, ...]
    """Those that it keeps behind an SMMU."""
    hidden_registers: tuple[int, ...]
    lost_interrupts: tuple[int, ...]
    places: Mapping[str, Label]
    """For the errors that only a build can find."""

    @property
    def programs(self) -> list[ServiceProgram]:
        return [each.program for each in self.services if each.program]

    @property
    def service_tools(self) -> list[str]:
        """The names of those programs in normal-world/service that the image needs."""
        needs = {"sandbox": any(each.sandbox for each in self.services), "guard": self.guard}
        return [name for name, is_needed in needs.items() if is_needed]

    @property
    def scripts(self) -> list[str]:
        """The names of all that init starts."""
        return sorted([*(e.name for e in self.launchers), *(e.name for e in self.services)])


def plan_linux(analysis: Analysis, boot: BootPlan) -> LinuxPlan:
    linux, board, lost = analysis.system.linux, analysis.board, tuple(lost_disk(analysis))
    named = [(at, e.name) for at, e in enumerate(enclaves(analysis)) if e.settings.has_proxy]
    launchers = tuple(_launcher(analysis, name, index) for index, name in named)
    services = tuple(plan_service(analysis, name) for name in linux.services)
    started: list[Launcher | ServicePlan] = [*launchers, *services]
    folders = sorted(entry for each in started for entry in each.folders.items())
    users = sorted({each.user for each in started} - {ROOT_USER})
    restarts = linux.on_failure == "restart"
    files, layers = map(analysis.image_files, linux.files), range(len(linux.layers))
    modules = dict(
        module for each in analysis.extensions for module in each.linux_modules(analysis)
    )
    options = {
        f"/etc/modprobe.d/{name}.conf": File(f"options {name} {text}\n".encode())
        for name, text in modules.items()
    }
    repos = (*board.yocto.repos.items(), *linux.repos.items())
    yocto_only = [k for k in ("read_only", "packages", "layers", "repos") if getattr(linux, k)]
    writers = (each.name for each in proxies(analysis) if any(written_on_the_root(each.settings)))
    disabled = (board.controllers[name] for name in linux.disable)
    # QEMU can load an initramfs, and so can whatever boots a medium. BL2 loads only the kernel.
    can_be_in_ram = boot.medium or board.qemu
    return LinuxPlan(
        launchers=launchers,
        services=services,
        guard=tuple(guard_arguments(analysis)),
        accounts=tuple(f"{user}:{user_id(user)}" for user in users),
        folders={path: user for path, user in folders if resolved(path) not in STANDARD_FOLDERS},
        files={path: file for entry in (options, *files) for path, file in entry.items()},
        modules=tuple(modules),
        kernel_args=(
            *board.linux.kernel_args,
            *(_RESTART_ARGUMENTS if restarts else ()),
            *linux.kernel_args,
        ),
        init_manager=_INIT_MANAGERS[linux.init],
        packages=tuple(dict.fromkeys(linux.packages)),
        layers={analysis.layer_name(at): analysis.layer_files(at) for at in layers},
        repos=tuple((name, each.model_dump(exclude_none=True)) for name, each in repos),
        yocto_only=(*yocto_only, "init") if linux.init == "systemd" else tuple(yocto_only),
        is_read_only=linux.read_only,
        root_writers=tuple(writers),
        lost_disk=lost,
        root="disk" if not (lost or restarts) else "initramfs" if can_be_in_ram else "none",
        initramfs_room=board.memory.normal.end - board.linux.initramfs_address,
        largest_tmpfs=board.memory.normal.size // 2,
        powers=tuple(name for key, name in POWERS.items() if key in linux.may)
        + (_RESTART,) * restarts,
        silence=(linux.watchdog or _USUAL_SILENCE) * board.timer.frequency // NANOSECONDS,
        copy_room=linux.copy_size - whole_pages(board.linux.device_tree.size) if restarts else None,
        accepted_risks=tuple(name for name in risks(analysis) if name in linux.accept_risk),
        confined_masters=confined_masters(analysis),
        hidden_registers=(
            *(board.devices[name].base for name in secured_devices(analysis)),
            *(each.registers[0].base for each in disabled if not each.stays_readable),
            *((board.smmu.base,) if board.smmu else ()),
        ),
        lost_interrupts=tuple(
            filter(None, (board.devices[c.device].interrupt for c in all_claims(analysis)))
        ),
        places={
            "kernel": analysis.board_tree.label("linux", "kernel_address"),
            "initramfs": analysis.board_tree.label("linux", "initramfs_address"),
            "files": analysis.system_tree.label("linux", "files"),
            "copy": analysis.system_tree.label("linux", "copy_size"),
        },
    )


def _sandbox_options(proxy: Proxy) -> Iterator[str]:
    yield from path_and_port_options(proxy.directory, proxy)
    for folder in proxy.sealed:
        yield from ("--sealed", folder)
    if "tmp" in proxy.model_fields_set:
        yield from ("--tmp", str(proxy.tmp))
    yield from ("--operations", ",".join(proxy.operations or ()))
    if proxy.cores:
        yield from ("--cores", ",".join(map(str, proxy.cores)))


def _launcher(analysis: Analysis, name: str, index: int) -> Launcher:
    proxy = decided_proxy(analysis, name)
    streams, user = {key: getattr(proxy, key) for key in STREAMS}, user_of(name, proxy)
    own = {key: path for key, path in streams.items() if is_opened_by_user(proxy, path)}
    return Launcher(
        name=_launcher_name(name),
        enclave=name,
        user=user,
        restart=proxy.restart,
        arguments=(
            *(("--user", user) if user != ROOT_USER else ()),
            *(word for key in own for word in (f"--{key}", own[key])),
            *_sandbox_options(proxy),
            *(("--libc-files",) if analysis.system.enclaves[name].runs_on.has_libc else ()),
            *(word for each in analysis.extensions for word in each.proxy_options(analysis, name)),
            str(index),
            name,
        ),
        streams=streams | {key: Proxy.model_fields[key].default for key in own},
        after=tuple(dict.fromkeys(map(_launcher_name, proxy.after))),
        after_units=proxy.after_units,
        folders={
            folder: user if resolved(folder) == owned_folder(proxy) else ROOT_USER
            for folder in folders_needed(proxy)
        },
        memory=memory_shares(analysis)[name].memory,
        directory=launcher_directory(proxy),
    )


def _launcher_name(enclave: str) -> str:
    return f"ringmaster-{slug(enclave)}"
