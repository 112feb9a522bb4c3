"""Each core's tasks, and each enclave's program."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ringmaster.analysis import programs
from ringmaster.analysis.core import Analysis, enclaves
from ringmaster.analysis.entities import families
from ringmaster.analysis.ownership import device_owners
from ringmaster.analysis.schedule import CoreSchedule
from ringmaster.analysis.time_zones import named_zone, zone_data
from ringmaster.base.limits import PAGE
from ringmaster.base.resources import DATA
from ringmaster.base.text import slug
from ringmaster.model.system import Enclave, NetworkServer
from ringmaster.platform.languages import language_of
from ringmaster.platform.languages.language import BuildRules
from ringmaster.platform.libraries import (
    LIBRARIES,
    SEALING_NEEDS,
    SEALING_OPTION,
    SOCKETS_NEED,
    SOCKETS_OPTION,
)
from ringmaster.platform.runtimes.runtime import Runtime
from ringmaster.project.project import Project
from ringmaster.project.sources import SourceTree, named_headers
from ringmaster.timing.tasks import Task


@dataclass(frozen=True)
class TaskPlan:
    kind: str
    name: str
    ticks: Task
    bound: int | None
    """On its response, in nanoseconds."""
    enclave: int | None = None
    starts_at_boot: bool = True
    listens: bool = False
    parent: int | None = None
    """Its position among the core's tasks."""
    price: int = 0
    offset: int | None = None
    """In ticks."""
    rank: int = 0
    """Among the core's tasks, from 0 for the most urgent."""

    @property
    def phase(self) -> int:
        """The offset as the kernel has it, where 0 means none."""
        return 0 if self.offset is None else self.offset or self.ticks.period

    @property
    def is_linux(self) -> bool:
        return self.kind == "reserve"


@dataclass(frozen=True)
class EnclavePlan:
    index: int
    name: str
    slug: str
    core: int
    task: int
    """Its position among the core's tasks."""
    period: int
    budget: int
    room: programs.ProgramRoom
    quota_pages: int
    has_proxy: bool
    is_server: bool
    """Whether the composer has added it, and the description has no such enclave."""
    args: tuple[str, ...]
    env: Mapping[str, str]
    secrets: Mapping[str, str]
    """Each variable, with its file."""
    strings: tuple[bytes, ...]
    argument_bytes: int
    room_for_strings: int
    """With the secrets."""
    is_delivered: bool
    """Whether its program is in Linux's image, and only its hash in the firmware."""
    restarts: bool
    expect: tuple[str, ...]
    parent: int | None
    first_child: int | None
    next_sibling: int | None
    first_device: int | None
    runtime: Runtime
    folder: Path
    sources: SourceTree
    """Empty if only a recipe of the user's can build it."""
    is_binary: bool
    """Whether `sources` has only the linked program, with its symbols and without."""
    language: str
    rules: BuildRules
    dependencies: tuple[str, ...]
    """Of its `rules`, with those that its headers ask for."""
    cflags: tuple[str, ...]
    accepted_calls: tuple[str, ...]
    libraries: tuple[str, ...]
    link_options: str
    board_link_options: str
    """These come first, unless it is built for this machine."""
    zone: tuple[str, bytes] | None
    recipe: str
    recipe_is_users: bool


def recipe_name(name: str, kind: str) -> str:
    """OE-core takes `x-native`, `-cross-` or `-crosssdk` in a recipe's name to mean a host tool."""
    return re.sub(r"-cross(?=-|sdk)", "-cross.", f"ringmaster-{slug(name)}-{kind}")


def plan_tasks(analysis: Analysis, core: CoreSchedule) -> tuple[TaskPlan, ...]:
    """Children follow their parent, which is how the kernel breaks their tie."""
    tasks: list[TaskPlan] = []
    indices = {name: index for index, name in enumerate(analysis.system.enclaves)}
    for entry in core.entries:
        entity, given, position = entry.entity, entry.entity.settings, len(tasks)
        task = TaskPlan(entity.kind, entity.name, entry.ticks, entry.response, offset=entry.offset)
        if isinstance(given, Enclave):
            starts, listens = given.start == "boot", bool(given.interrupts)
            task = replace(task, enclave=indices[task.name], starts_at_boot=starts, listens=listens)
        tasks.append(task)
        for name, budget, price in entry.children:
            ticks = replace(entry.ticks, budget=budget)
            child = TaskPlan(task.kind, name, ticks, task.bound, indices[name])
            tasks.append(replace(child, starts_at_boot=False, parent=position, price=price))
    is_edf = analysis.system.scheduler == "edf"
    urgency = [each.ticks.deadline if is_edf else -each.ticks.priority for each in tasks]
    order = sorted(range(len(tasks)), key=urgency.__getitem__)
    ranks = {at: rank for rank, at in enumerate(order)}
    return tuple(replace(task, rank=ranks[at]) for at, task in enumerate(tasks))


def plan_enclaves(analysis: Analysis, cores: Sequence[Sequence[TaskPlan]]) -> Iterator[EnclavePlan]:
    indices = {name: index for index, name in enumerate(analysis.system.enclaves)}
    positions = {t.enclave: (core, at) for core, on in enumerate(cores) for at, t in enumerate(on)}
    owners = list(device_owners(analysis).values())

    def child_of(parent: str | None, after: int) -> int | None:
        children = (indices[child] for child in families(analysis).get(parent or "", ()))
        return next((child for child in children if child > after), None)

    for index, entry in enumerate(enclaves(analysis)):
        name, given, zone = entry.name, entry.settings, named_zone(entry.settings)
        folder = analysis.path_at(*entry.path, "source") if given.source else analysis.path.parent
        is_sealing = bool(given.proxy.sealed)
        needs = *SEALING_NEEDS * is_sealing, *SOCKETS_NEED * given.has_own_sockets
        libraries = tuple(dict.fromkeys((*given.libraries, *needs)))
        sources = _with_added_files(analysis, name, program_files(analysis, name))
        language = language_of(sources.compiled, bool(sources.package))
        rules = language.rules[given.runs_on.base]
        yield EnclavePlan(
            index,
            name,
            slug(name),
            *positions[index],
            period=analysis.system.enclaves[given.parent or name].period_ns,
            budget=given.budget,
            room=programs.program_room(analysis, entry),
            quota_pages=(given.shared_memory or 0) // PAGE,
            has_proxy=given.has_proxy,
            is_server=isinstance(given, NetworkServer),
            args=given.args,
            env=given.environment,
            secrets=given.secrets,
            strings=tuple(programs.start_strings(name, given)),
            argument_bytes=programs.argument_bytes(name, given),
            room_for_strings=programs.room_for_strings(given),
            is_delivered=given.start == "proxy",
            restarts=given.on_fault == "restart",
            expect=given.expect,
            parent=indices[given.parent] if given.parent else None,
            first_child=child_of(name, -1),
            next_sibling=child_of(given.parent, index),
            first_device=owners.index(name) if name in owners else None,
            runtime=given.runs_on,
            folder=folder,
            sources=sources,
            is_binary=bool(given.binary),
            language=language.name,
            rules=rules,
            dependencies=_dependencies(rules, sources, given.cflags) if given.source else (),
            cflags=given.cflags,
            accepted_calls=programs.accepted_calls(given),
            libraries=libraries if given.source else (),
            link_options=" ".join(LIBRARIES[each].link_options for each in libraries).strip(),
            board_link_options=" ".join(
                (SEALING_OPTION,) * is_sealing + (SOCKETS_OPTION,) * given.has_own_sockets
            ),
            zone=(zone, zone_data(zone)) if zone else None,
            recipe=given.recipe or recipe_name(name, "enclave"),
            recipe_is_users=bool(given.recipe),
        )


def _dependencies(rules: BuildRules, sources: SourceTree, cflags: Sequence[str]) -> tuple[str, ...]:
    headers = named_headers(sources, cflags) if rules.on_demand else set()
    asked_for = (name for header, name in rules.on_demand.items() if header in headers)
    return tuple(dict.fromkeys((*rules.dependencies, *asked_for)))


def _with_added_files(analysis: Analysis, name: str, tree: SourceTree) -> SourceTree:
    added = (file for each in analysis.extensions for file in each.added_sources(analysis, name))
    return replace(tree, files=tree.files | {f"{tree.root}/ringmaster/{n}": d for n, d in added})


def program_files(project: Project, name: str) -> SourceTree:
    enclave = project.system.enclaves[name]
    if enclave.binary:
        program = project.binary(name)
        return SourceTree("", {"program.elf": program.data, "stripped.elf": program.stripped})
    if not enclave.source:
        return SourceTree("", {})
    tree, folder = project.sources(name), enclave.runs_on.sdk_folder
    added = project.reader.copy(DATA / "sdk" / folder) if folder else {}
    sdk = {f"{tree.root}/ringmaster/{name}": file.read() for name, file in added.items()}
    return replace(tree, files=tree.files | sdk)
