"""The user's own programs in Linux: how each is built, and how it is started."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.proxies import service_users
from ringmaster.analysis.rootfs import (
    STANDARD_FOLDERS,
    is_from_the_kernel,
    resolved,
    service_command,
    service_program,
    service_script,
)
from ringmaster.base.text import slug
from ringmaster.plan.enclaves import recipe_name
from ringmaster.platform.libraries import SERVICE_LIBRARIES, ServiceLibrary
from ringmaster.project.sources import SourceTree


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


def plan_service(analysis: Analysis, name: str) -> ServicePlan:
    services, user = analysis.system.linux.services, service_users(analysis)[name]
    given, folder = services[name], services[name].directory
    is_made = resolved(folder) not in STANDARD_FOLDERS and not is_from_the_kernel(folder)
    return ServicePlan(
        name=service_script(name),
        title=name,
        command=service_command(name, services),
        user=user,
        directory=folder,
        env=given.env,
        restart=given.restart,
        folders={folder: user} if is_made else {},
        program=_program(analysis, name) if given.source else None,
    )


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
