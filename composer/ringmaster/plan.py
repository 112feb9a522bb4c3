"""Every decision about an accepted system. Templates only format what is here."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from ringmaster.errors import Rejected
from ringmaster.linux_plan import LinuxPlan, plan_linux
from ringmaster.load.sources import SourceTree
from ringmaster.model.board import Board, Device
from ringmaster.model.project import Project, slug
from ringmaster.model.system import BASE
from ringmaster.rules import Verdict
from ringmaster.rules.footprint import (
    PAGE,
    Footprint,
    Registers,
    footprint,
    gic_cores,
    gic_distributor,
    page_bitmap_bytes,
    quota_pages,
    start_strings,
)
from ringmaster.rules.schedule import Scheduled
from ringmaster.timing.tasks import Task

_POLICIES = {"fp": "SCHED_FIXED_PRIORITY", "edf": "SCHED_EARLIEST_DEADLINE"}


@dataclass(frozen=True)
class TaskPlan:
    ticks: Task
    enclave: int | None
    """None for Linux's reserve."""
    starts_at_boot: bool


@dataclass(frozen=True)
class EnclavePlan:
    index: int
    name: str
    slug: str
    recipe: str
    core: int
    task: int
    """Its position among the core's tasks."""
    memory: int
    quota_pages: int
    strings: tuple[bytes, ...]
    argc: int
    envc: int
    folder: Path
    sources: SourceTree
    """Empty if only a recipe of the user's can build it."""
    recipe_is_users: bool = False


@dataclass(frozen=True)
class DevicePlan:
    name: str
    driver: str
    base: int
    reserved_pins: int
    owner: int | None


@dataclass(frozen=True)
class Plan:
    project: Project
    name: str
    slug: str
    layer: str
    image_recipe: str
    board: Board
    policy: str
    cores: tuple[tuple[TaskPlan, ...], ...]
    enclaves: tuple[EnclavePlan, ...]
    devices: tuple[DevicePlan, ...]
    """The console comes first."""
    footprint: Footprint
    normal_pages: int
    page_bitmap_bytes: int
    firmware_options: tuple[str, ...]

    @functools.cached_property
    def linux(self) -> LinuxPlan:
        return plan_linux(self.project)

    @property
    def variant(self) -> str | None:
        return _variant(self.project)

    @property
    def product(self) -> str:
        """The system and its variant, as they appear in file and recipe names."""
        return _product(self.project)

    @property
    def gic(self) -> dict[str, Registers]:
        return {"distributor": gic_distributor(self.board), "cores": gic_cores(self.board)}

    @property
    def proxied(self) -> tuple[EnclavePlan, ...]:
        return tuple(enclave for enclave in self.enclaves if enclave.quota_pages)


def make_plan(verdict: Verdict) -> Plan:
    if not verdict.ok or not verdict.project:
        raise Rejected(verdict.diagnostics)
    project = verdict.project
    system, board = project.system, project.board
    indices = {name: index for index, name in enumerate(system.enclaves)}
    positions = {
        entry.member.enclave: (core.core, position)
        for core in verdict.schedule
        for position, entry in enumerate(core.entries)
    }
    return Plan(
        project=project,
        name=system.name,
        slug=slug(system.name),
        layer=f"meta-{system.name.replace(':', '-')}",  # BBPATH is split at colons
        image_recipe=_recipe(_product(project), "image"),
        board=board,
        policy=_POLICIES[system.scheduler],
        cores=tuple(
            tuple(_plan_task(project, entry, indices) for entry in core.entries)
            for core in verdict.schedule
        ),
        enclaves=tuple(_plan_enclave(project, n, indices[n], *positions[n]) for n in indices),
        devices=_plan_devices(project, indices),
        footprint=footprint(system, board),
        normal_pages=board.memory.normal.size // PAGE,
        page_bitmap_bytes=page_bitmap_bytes(board),
        firmware_options=(
            *(f"{name}={value}" for name, value in board.firmware.options.items()),
            "ARM_LINUX_KERNEL_AS_BL33=1",
            *([f"RINGMASTER_GICV2={board.gic.distributor:#x}"] if board.gic.version == 2 else []),
        ),
    )


def _variant(project: Project) -> str | None:
    return None if project.variant == BASE else project.variant


def _product(project: Project) -> str:
    return slug("-".join(filter(None, (project.system.name, _variant(project)))))


def _recipe(name: str, kind: str) -> str:
    """OE-core takes `x-native`, `-cross-` or `-crosssdk` in a recipe's name to mean a host tool."""
    return re.sub(r"-cross(?=-|sdk)", "-cross.", f"ringmaster-{slug(name)}-{kind}")


def _plan_task(project: Project, entry: Scheduled, indices: dict[str, int]) -> TaskPlan:
    if (name := entry.member.enclave) is None:
        return TaskPlan(entry.ticks, None, starts_at_boot=True)
    return TaskPlan(entry.ticks, indices[name], project.system.enclaves[name].start == "boot")


def _plan_enclave(project: Project, name: str, index: int, core: int, position: int) -> EnclavePlan:
    enclave = project.system.enclaves[name]
    return EnclavePlan(
        index=index,
        name=name,
        slug=slug(name),
        recipe=enclave.recipe or _recipe(name, "enclave"),
        core=core,
        task=position,
        memory=enclave.memory,
        quota_pages=quota_pages(enclave),
        strings=tuple(start_strings(name, enclave)),
        argc=1 + len(enclave.args),
        envc=len(enclave.env),
        folder=project.source_folder(name) if enclave.source else project.path.parent,
        sources=project.sources(name) if enclave.source else SourceTree("", {}),
        recipe_is_users=bool(enclave.recipe),
    )


def _plan_devices(project: Project, indices: dict[str, int]) -> tuple[DevicePlan, ...]:
    owners: dict[str, int | None] = {project.board.secure_console: None}
    for name, enclave in project.system.enclaves.items():
        owners |= dict.fromkeys(enclave.devices, indices[name])
    return tuple(_plan_device(name, project.board.devices[name], owners[name]) for name in owners)


def _plan_device(name: str, device: Device, owner: int | None) -> DevicePlan:
    reserved = sum(1 << pin for pin in set(device.reserved_pins))
    return DevicePlan(name, device.driver, device.base, reserved, owner)
