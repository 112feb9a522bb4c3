"""The user's own programs in Linux: how each is built, and how it is started."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.guard import guarded_paths, holders, is_in
from ringmaster.analysis.proxies import service_users
from ringmaster.analysis.rootfs import (
    STANDARD_FOLDERS,
    is_from_the_kernel,
    resolved,
    service_command,
    service_program,
    service_script,
)
from ringmaster.analysis.services import may_call
from ringmaster.base.text import slug
from ringmaster.model.linux_side import ROOT_USER, Proxy, Sandbox
from ringmaster.plan.enclaves import recipe_name
from ringmaster.platform.libraries import SERVICE_LIBRARIES, ServiceLibrary
from ringmaster.project.sources import SourceTree

_CALLS_DEVICE = "/dev/tee0"


@dataclass(frozen=True)
class ServiceProgram:
    name: str
    slug: str
    path: str
    """In the image."""
    folder: Path
    sources: SourceTree
    libraries: Mapping[str, ServiceLibrary]
    recipe: str

    @property
    def link_options(self) -> str:
        return " ".join(each.link_options for each in self.libraries.values())

    @property
    def is_static(self) -> bool:
        """In the quick image."""
        return not any(each.is_shared for each in self.libraries.values())


@dataclass(frozen=True)
class ServicePlan:
    name: str
    """Its script's, and its unit's."""
    title: str
    command: tuple[str, ...]
    user: str
    directory: str
    env: Mapping[str, str]
    restart: str
    folders: Mapping[str, str]
    program: ServiceProgram | None
    sandbox: tuple[str, ...]
    """The arguments of ringmaster-sandbox, if it has one. That then makes its folders."""
    is_labelled: bool


def plan_service(analysis: Analysis, name: str) -> ServicePlan:
    services, user = analysis.system.linux.services, service_users(analysis)[name]
    given, folder = services[name], services[name].directory
    is_made = resolved(folder) not in STANDARD_FOLDERS and not is_from_the_kernel(folder)
    sandbox = given.confinement
    return ServicePlan(
        name=service_script(name),
        title=name,
        command=service_command(name, services),
        user=user,
        directory="/" if sandbox else folder,
        env=given.env,
        restart=given.restart,
        folders={folder: user} if is_made and not sandbox else {},
        program=_program(analysis, name) if given.source else None,
        sandbox=tuple(_sandbox_arguments(analysis, name, sandbox)) if sandbox else (),
        is_labelled=given.is_labelled,
    )


def _sandbox_arguments(analysis: Analysis, name: str, sandbox: Sandbox) -> Iterator[str]:
    if not sandbox.console:
        yield "--silent"
    if (user := service_users(analysis)[name]) != ROOT_USER:
        yield from ("--user", user)
    yield from path_and_port_options(analysis.system.linux.services[name].directory, sandbox)
    if may_call(analysis, name):
        yield from ("--write", _CALLS_DEVICE)
    yield from ("--tmp", str(sandbox.tmp), f"service-{slug(name)}")


def path_and_port_options(directory: str, given: Proxy | Sandbox) -> Iterator[str]:
    if directory != "/":
        yield from ("--directory", directory)
    for key in ("read", "write", "connect", "listen"):
        for entry in dict.fromkeys(getattr(given, key)):
            yield from (f"--{key}", entry)


def guard_arguments(analysis: Analysis) -> Iterator[str]:
    """There are none unless a service is labelled."""
    paths, folders = guarded_paths(analysis), dict[str, str]()
    for holder in holders(analysis):
        yield from ("--shield", holder.user)
        for grant in (each for each in holder.grants if each.reads and each.writes):
            # The folder of a socket that it serves is made for it too, and the socket is not.
            if (key := grant.place[0]) != "connect":
                folder = posixpath.dirname(grant.path) if key == "listen" else grant.path
                folders.setdefault(folder, holder.user)
    for folder, user in sorted(folders.items()):
        if any(is_in(folder, path) or is_in(path, folder) for path in paths):
            yield from ("--make", user, folder)
    for path in paths:
        yield from ("--path", path)
        for holder in (each for each in holders(analysis) if each.is_given(path)):
            yield from ("--allow", holder.user)


def _program(analysis: Analysis, name: str) -> ServiceProgram:
    libraries = analysis.system.linux.services[name].libraries
    return ServiceProgram(
        name=name,
        slug=slug(name),
        path=service_program(name),
        folder=analysis.path_at("linux", "services", name, "source"),
        sources=analysis.service_sources(name),
        libraries={each: SERVICE_LIBRARIES[each] for each in libraries},
        recipe=recipe_name(name, "service"),
    )
