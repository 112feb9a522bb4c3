"""The whole plan. It holds no part of a description, and decides nothing once it is made."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.memory import Footprint, footprint
from ringmaster.analysis.reach import linux_reach, smaller_reaches
from ringmaster.analysis.schedule import schedule_of
from ringmaster.base.diagnostics import Span
from ringmaster.base.output import File, fingerprint
from ringmaster.base.text import slug
from ringmaster.base.units import NANOSECONDS
from ringmaster.model.system import BASE
from ringmaster.plan.board import BoardPlan, plan_board
from ringmaster.plan.boot import BootPlan
from ringmaster.plan.devices import DevicePlan, RegisterWrite, pin_setup, plan_devices
from ringmaster.plan.enclaves import EnclavePlan, TaskPlan, plan_enclaves, plan_tasks, recipe_name
from ringmaster.plan.linux import LinuxPlan, plan_linux
from ringmaster.plan.stage2 import Stage2Plan, plan_stage2
from ringmaster.project.project import Project
from ringmaster.syntax.includes import path_named_by
from ringmaster.syntax.node import Place

Tables = TypeVar("Tables")

# Where a file lies makes no difference to a drill, and nor do the other products.
_NOT_IN_THE_DIGEST: dict[str, Any] = {
    **dict.fromkeys(("board", "include", "variants"), True),
    "enclaves": {
        "__all__": {"source": True, "binary": True, "include_paths": True, "update": {"key"}}
    },
    "networks": {"__all__": {"source"}},
    "linux": {"files": True, "layers": True, "services": {"__all__": {"source"}}},
}


@dataclass(frozen=True)
class FeaturePlan:
    name: str
    kernel_source: str | None
    is_declared: bool
    tables: object
    secret_files: tuple[str, ...]
    manifest_fields: Mapping[str, object]


@dataclass(frozen=True)
class NamedPath:
    """A path of this machine that the description names."""

    text: str
    target: Path
    at: Span


@dataclass(frozen=True)
class Plan:
    path: Path
    name: str
    slug: str
    variant: str
    is_base: bool
    product: str
    """The system and its variant, as they appear in file and recipe names."""
    digest: str
    """It changes with the description's values, the board's, and the enclaves' programs."""
    layer: str
    image_recipe: str
    is_signed: bool
    policy: str
    calendar_floor: int
    """In nanoseconds since 1970."""
    board: BoardPlan
    boot: BootPlan
    cores: tuple[tuple[TaskPlan, ...], ...]
    enclaves: tuple[EnclavePlan, ...]
    devices: tuple[DevicePlan, ...]
    """The secure console comes first."""
    pin_setup: tuple[RegisterWrite, ...]
    footprint: Footprint
    features: tuple[FeaturePlan, ...]
    stage2: Stage2Plan | None
    linux: LinuxPlan
    named_paths: tuple[NamedPath, ...]

    @property
    def proxied(self) -> list[EnclavePlan]:
        return [enclave for enclave in self.enclaves if enclave.has_proxy]

    @property
    def delivered(self) -> list[EnclavePlan]:
        return [enclave for enclave in self.enclaves if enclave.is_delivered]

    @property
    def secret_files(self) -> list[str]:
        files = {file for each in self.enclaves for file in each.secrets.values()}
        return sorted(files.union(*(each.secret_files for each in self.features)))

    @property
    def manifest_fields(self) -> dict[str, object]:
        return {key: value for each in self.features for key, value in each.manifest_fields.items()}

    def declares(self, feature: str) -> bool:
        return any(each.is_declared and each.name == feature for each in self.features)

    def tables(self, kind: type[Tables]) -> Tables:
        return next(each.tables for each in self.features if isinstance(each.tables, kind))


def plan_system(analysis: Analysis, boot: BootPlan, features: Iterable[FeaturePlan]) -> Plan:
    system, variant = analysis.system, None if analysis.variant == BASE else analysis.variant
    product = slug("-".join(filter(None, (system.name, variant))))
    cores = tuple(plan_tasks(analysis, core) for core in schedule_of(analysis))
    enclaves = tuple(plan_enclaves(analysis, cores))
    floor = datetime.fromisoformat(system.calendar_floor).replace(tzinfo=UTC)
    nics = tuple(nic for each in analysis.extensions for nic in each.nics(analysis))
    stage2 = None
    if analysis.board.isolation == "stage2":
        stage2 = plan_stage2(linux_reach(analysis).windows, smaller_reaches(analysis))
    return Plan(
        path=analysis.path,
        name=system.name,
        slug=slug(system.name),
        variant=analysis.variant,
        is_base=not variant,
        product=product,
        digest=_digest(analysis, enclaves),
        layer=f"meta-{system.name.replace(':', '-')}",  # BBPATH is split at colons
        image_recipe=recipe_name(product, "image"),
        is_signed=system.signed,
        policy=system.scheduler,
        calendar_floor=int(floor.timestamp()) * NANOSECONDS,
        board=plan_board(analysis.board, boot, nics),
        boot=boot,
        cores=cores,
        enclaves=enclaves,
        devices=tuple(plan_devices(analysis)),
        pin_setup=tuple(pin_setup(analysis)),
        footprint=footprint(analysis),
        features=tuple(features),
        stage2=stage2,
        linux=plan_linux(analysis, boot),
        named_paths=tuple(_named_paths(analysis)),
    )


def _digest(project: Project, enclaves: Iterable[EnclavePlan]) -> str:
    system = project.system.model_dump(exclude=_NOT_IN_THE_DIGEST, exclude_defaults=True)
    values = json.dumps([system, project.board.model_dump(exclude_defaults=True)], sort_keys=True)
    programs = {
        f"{e.name}/{n}": File(data) for e in enclaves for n, data in e.sources.files.items()
    }
    return fingerprint({"": File(values.encode()), **programs})


def _named_paths(project: Project) -> Iterator[NamedPath]:
    system = project.system
    written = {name: each for name, each in system.enclaves.items() if name not in system.networks}
    places: list[Place] = []
    for key in ("source", "binary"):
        places += (("enclaves", n, key) for n, e in written.items() if getattr(e, key))
    places += (("networks", n, "source") for n, e in system.networks.items() if e.source)
    for name, enclave in system.enclaves.items():
        places += (
            ("enclaves", name, "include_paths", n) for n in range(len(enclave.include_paths))
        )
    places += (("enclaves", n, "update", "key") for n, e in system.enclaves.items() if e.update)
    places += (("linux", "files", name) for name in system.linux.files)
    places += (
        ("linux", "services", n, "source") for n, e in system.linux.services.items() if e.source
    )
    places += (("linux", "layers", index) for index in range(len(system.linux.layers)))
    places.append(("board",))
    for node in (project.system_tree.find(*place) for place in places):
        yield NamedPath(str(node.value), path_named_by(node), node.span)
