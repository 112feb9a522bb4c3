"""The decisions about Linux's side of an accepted system."""

from collections.abc import Mapping
from dataclasses import dataclass

from ringmaster.model.linux_side import ROOT_USER, Proxy, Repository
from ringmaster.model.project import Project, slug
from ringmaster.output import File
from ringmaster.rules.layout import (
    STANDARD_FOLDERS,
    STREAMS,
    folders_needed,
    is_opened_by_user,
    owned_folder,
    resolved,
)

_INIT_MANAGERS = {"sysvinit": "sysvinit", "busybox": "mdev-busybox", "systemd": "systemd"}


@dataclass(frozen=True)
class Launcher:
    name: str
    enclave: str
    settings: Proxy
    arguments: tuple[str, ...]
    streams: Mapping[str, str]
    """What root opens for it. The arguments name those that it opens itself, as its user."""
    after: tuple[str, ...]
    """Launchers' names."""
    folders: Mapping[str, str]
    """To be made where they are missing, parents first, each with its owner."""


@dataclass(frozen=True)
class LinuxPlan:
    launchers: tuple[Launcher, ...]
    users: tuple[str, ...]
    folders: Mapping[str, str]
    """Those of all the launchers, but for the ones that Yocto has made."""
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
    launchers = tuple(
        _launcher(name, index, proxies[name])
        for index, name in enumerate(enclaves)
        if name in proxies
    )
    folders = sorted(entry for each in launchers for entry in each.folders.items())
    return LinuxPlan(
        launchers=launchers,
        users=tuple(sorted({proxy.user for proxy in proxies.values()} - {ROOT_USER})),
        folders={path: user for path, user in folders if resolved(path) not in STANDARD_FOLDERS},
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


def _launcher(enclave: str, index: int, proxy: Proxy) -> Launcher:
    streams = {key: getattr(proxy, key) for key in STREAMS}
    own = {key: path for key, path in streams.items() if is_opened_by_user(proxy, path)}
    user = ("--user", proxy.user) if proxy.user != ROOT_USER else ()
    return Launcher(
        name=_launcher_name(enclave),
        enclave=enclave,
        settings=proxy,
        arguments=(
            *user,
            *(word for key in own for word in (f"--{key}", own[key])),
            str(index),
            enclave,
        ),
        streams=streams | {key: Proxy.model_fields[key].default for key in own},
        after=tuple(dict.fromkeys(map(_launcher_name, proxy.after))),
        folders={
            folder: proxy.user if resolved(folder) == owned_folder(proxy) else ROOT_USER
            for folder in folders_needed(proxy)
        },
    )


def _launcher_name(enclave: str) -> str:
    return f"ringmaster-{slug(enclave)}"
