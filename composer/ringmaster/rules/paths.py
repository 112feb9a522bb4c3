"""Where a description puts things in Linux's file system: files, working folders and streams."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ringmaster.diagnostics import Diagnostic, Label, Rule
from ringmaster.load.sources import BadSource
from ringmaster.model.faults import BAD_PATH
from ringmaster.model.fields import where_known
from ringmaster.model.linux_side import Proxy
from ringmaster.model.project import Project
from ringmaster.rules import layout
from ringmaster.rules.layout import STANDARD_FOLDERS, STREAMS, resolved
from ringmaster.rules.proxies import proxies_of

FILES_COLLIDE = Rule(
    "files-collide",
    "A file can't go where `linux.files` puts it.",
    "A path holds one file, or is a folder. The files that start the proxies can't be replaced, "
    "and /dev, /proc, /run, /sys, /tmp, /var/log and /var/tmp are empty at boot.",
    "choose another path",
    "linux:\n  files: {/init: base.yaml}",
)
FOLDER_SHARED = Rule(
    "folder-shared",
    "A user's working folder holds something that root has to make or open.",
    "The user could put a link in its place, and so have root write to any file. Nor could the "
    "user write in a folder that `linux.files` has made.",
    "give each user a folder of its own, outside the others",
    "enclaves:\n"
    "  a: {shared_memory: 16KiB, proxy: {user: ann, directory: /srv/a}}\n"
    "  b: {shared_memory: 16KiB, proxy: {stdout: /srv/a/b.log}}",
)

Places = dict[PurePosixPath, Label | None]


class _FileSystem:
    """Each file and folder, with the place in the description that has put it there."""

    def __init__(self, project: Project) -> None:
        self.files: Places = dict.fromkeys(layout.starting_files(project))
        self.folders: Places = dict.fromkeys(STANDARD_FOLDERS)

    def add_folder(self, path: PurePosixPath, at: Label) -> None:
        self.folders |= dict.fromkeys({path, *path.parents} - self.folders.keys(), at)

    def file_on_the_way(self, path: PurePosixPath) -> PurePosixPath | None:
        return next((each for each in (path, *path.parents) if each in self.files), None)


def paths_have_a_place(project: Project) -> Iterator[Diagnostic]:
    system = _FileSystem(project)
    with where_known:
        for destination in project.system.linux.files:
            yield from _add_files(project, destination, system)
    copied = dict(system.folders)
    proxies = {name: proxy for name, proxy in proxies_of(project).items() if proxy.model_fields_set}
    for name, proxy in proxies.items():
        with where_known:
            outputs = resolved(proxy.stdout), resolved(proxy.stderr)
            for folder in (resolved(proxy.directory), *(each.parent for each in outputs)):
                system.add_folder(folder, _label(project, name, "directory"))
    for name, proxy in proxies.items():
        with where_known:
            yield from _misplaced(project, name, proxy, system)
        with where_known:
            yield from _shared(project, name, proxies, copied)


def _label(project: Project, name: str, key: str) -> Label:
    return project.system_tree.label("enclaves", name, "proxy", key)


def _add_files(project: Project, destination: str, system: _FileSystem) -> Iterator[Diagnostic]:
    at = project.system_tree.key_label("linux", "files", destination)
    try:
        names = project.image_files(destination)
    except BadSource as fault:
        yield fault.at(project.system_tree.label("linux", "files", destination))
        return
    for name in names:
        path, other = resolved(name), None
        if path in system.folders:
            message = f"{name} is a folder: to copy into it, end the path with `/`"
            other = system.folders[path]
        elif layout.is_empty_at_boot(name):
            message = f"Linux would hide {name} as it starts"
        elif taken := system.file_on_the_way(path):
            other = system.files[taken]
            whose = "another entry's" if other else "Ringmaster's own"
            message = f"{taken} is {whose} file"
        else:
            system.files[path] = at
            system.add_folder(path.parent, at)
            continue
        yield FILES_COLLIDE(message, at, *filter(None, [other]))
        return


def _misplaced(
    project: Project, name: str, proxy: Proxy, system: _FileSystem
) -> Iterator[Diagnostic]:
    for key in ("directory", *STREAMS):
        text, at = getattr(proxy, key), _label(project, name, key)
        path = resolved(text)
        if taken := system.file_on_the_way(path if key == "directory" else path.parent):
            also = filter(None, [system.files[taken]])
            yield BAD_PATH(f"{taken} is a file", at, *also, help="choose another folder")
        elif key != "directory" and path in system.folders:
            yield BAD_PATH(f"{text} is a folder", at, help="name a file in it")
        elif key == "directory" and layout.is_from_the_kernel(text) and path.parts[2:]:
            yield BAD_PATH(f"no folder is made in /{path.parts[1]}", at, help="use one in /run")


def _shared(
    project: Project, owner: str, proxies: dict[str, Proxy], copied: Places
) -> Iterator[Diagnostic]:
    mine, given = proxies[owner], _label(project, owner, "directory")
    if not (folder := layout.owned_folder(mine)):
        return
    writes_there = any(resolved(each).parent == folder for each in (mine.stdout, mine.stderr))
    if writes_there and (entry := copied.get(folder)):
        yield FOLDER_SHARED(
            f"`linux.files` makes {folder} root's", given, entry, help="copy the files elsewhere"
        )
    for name, proxy in proxies.items():
        if proxy.user == mine.user and layout.owned_folder(proxy) == folder:
            continue
        # Two users of one folder are one fault.
        is_reported = layout.owned_folder(proxy) == folder and name < owner
        for key in ("directory", *STREAMS):
            if resolved(getattr(proxy, key)).is_relative_to(folder) and not is_reported:
                message = f"{folder} belongs to `{mine.user}`, for `{owner}`"
                yield FOLDER_SHARED(message, _label(project, name, key), given)
                break


RULES = (paths_have_a_place,)
