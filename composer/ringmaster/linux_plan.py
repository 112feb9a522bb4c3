"""The decisions about Linux's side of an accepted system."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from ringmaster.model.linux_side import Proxy, Repository
from ringmaster.model.project import Project, slug
from ringmaster.output import File
from ringmaster.rules.proxies import folders_needed

ROOT_USER = "root"

_INIT_MANAGERS = {"sysvinit": "sysvinit", "busybox": "mdev-busybox", "systemd": "systemd"}


@dataclass(frozen=True)
class Launcher:
    name: str
    enclave: str
    index: int
    settings: Proxy
    after: tuple[str, ...]
    """Launchers' names."""
    folders: Mapping[str, str]
    """To be made where they are missing, parents first, each with its owner."""


@dataclass(frozen=True)
class LinuxPlan:
    launchers: tuple[Launcher, ...]
    users: tuple[str, ...]
    folders: Mapping[str, str]
    """Those of all the launchers."""
    files: Mapping[str, File]
    """By their paths in the image."""
    kernel_args: tuple[str, ...]
    init_manager: str
    packages: tuple[str, ...]
    layers: Mapping[str, Mapping[str, File]]
    repos: Mapping[str, Repository]


def plan_linux(project: Project) -> LinuxPlan:
    linux, enclaves = project.system.linux, project.system.enclaves
    proxies = {name: enclave.proxy for name, enclave in enclaves.items() if enclave.shared_memory}
    owners = _folder_owners(list(proxies.values()))
    return LinuxPlan(
        launchers=tuple(
            _launcher(name, index, proxies[name], owners)
            for index, name in enumerate(enclaves)
            if name in proxies
        ),
        users=tuple(sorted({proxy.user for proxy in proxies.values()} - {ROOT_USER})),
        folders=owners,
        files={
            path: file
            for destination in linux.files
            for path, file in project.image_files(destination).items()
        },
        kernel_args=linux.kernel_args,
        init_manager=_INIT_MANAGERS[linux.init],
        packages=tuple(dict.fromkeys(linux.packages)),
        layers={
            project.layer_name(index): project.copy("linux", "layers", index)
            for index in range(len(linux.layers))
        },
        repos=linux.repos,
    )


def _folder_owners(proxies: list[Proxy]) -> dict[str, str]:
    """A working folder is its first user's. Streams are opened by root."""
    users = {p.directory: p.user for p in reversed(proxies) if p.user != ROOT_USER}
    needed = {folder for proxy in proxies for folder in folders_needed(proxy)}
    return {folder: users.get(folder, ROOT_USER) for folder in sorted(needed)}


def _launcher(enclave: str, index: int, proxy: Proxy, owners: Mapping[str, str]) -> Launcher:
    own = [PurePosixPath(folder) for folder in folders_needed(proxy)]
    return Launcher(
        name=_launcher_name(enclave),
        enclave=enclave,
        index=index,
        settings=proxy,
        after=tuple(dict.fromkeys(map(_launcher_name, proxy.after))),
        # Whichever launcher makes a folder, on the way to its own, gives it the same owner.
        folders={f: user for f, user in owners.items() if any(p.is_relative_to(f) for p in own)},
    )


def _launcher_name(enclave: str) -> str:
    return f"ringmaster-{slug(enclave)}"
