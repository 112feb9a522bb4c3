"""Where a description puts things in Linux's file system: files, working folders and streams."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ringmaster.diagnostics import Diagnostic, Label, Rule
from ringmaster.load.sources import BadSource
from ringmaster.model.faults import BAD_PATH
from ringmaster.model.fields import where_known
from ringmaster.model.linux_side import ROOT_USER, Proxy
from ringmaster.model.project import Project
from ringmaster.rules import layout
from ringmaster.rules.layout import STANDARD_FOLDERS, STREAMS, resolved
from ringmaster.rules.proxies import proxies_of, proxy_label, user_of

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
    "A folder that a user is given holds something that root has to make or open.",
    "The user could put a link in its place, and so have root write to any file. Nor could the "
    "user write in a folder that `linux.files` has made.",
    "give each user a folder of its own, outside the others",
    "enclaves:\n"
    "  a: {shared_memory: 16KiB, proxy: {user: ann, directory: /srv/a}}\n"
    "  b: {shared_memory: 16KiB, proxy: {stdout: /srv/a/b.log}}",
)
WRITE_DENIED = Rule(
    "write-denied",
    "A proxy may write a path that belongs to another user.",
    "`write` only lifts the sandbox. The file's owner and mode still count, and root owns the "
    "standard folders and all that `linux.files` copies.",
    "name a new folder, which is made for its user; or set `user: root`",
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {write: [/var/log]}",
    severity="warning",
)

_OPENED = ("directory", *STREAMS)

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
    roots = copied | system.files
    proxies = {name: proxy for name, proxy in proxies_of(project).items() if proxy.model_fields_set}
    for name, proxy in proxies.items():
        with where_known:
            outputs = resolved(proxy.stdout), resolved(proxy.stderr)
            for folder in (resolved(proxy.directory), *(each.parent for each in outputs)):
                system.add_folder(folder, proxy_label(project, name, "directory"))
    for name, proxy in proxies.items():
        with where_known:
            yield from _misplaced(project, name, proxy, system)
        with where_known:
            yield from _shared(project, name, proxies, copied)
        with where_known:
            yield from _granted(project, name, proxy, system, roots)
        with where_known:
            yield from _written_by_others(project, name, proxies, roots)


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
    for key in _OPENED:
        text, at = getattr(proxy, key), proxy_label(project, name, key)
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
    mine, given = proxies[owner], proxy_label(project, owner, "directory")
    if not (folder := layout.owned_folder(mine)):
        return
    user = user_of(owner, mine)
    writes_there = any(resolved(each).parent == folder for each in (mine.stdout, mine.stderr))
    if writes_there and (entry := copied.get(folder)):
        yield FOLDER_SHARED(
            f"`linux.files` makes {folder} root's", given, entry, help="copy the files elsewhere"
        )
    for name, proxy in proxies.items():
        if user_of(name, proxy) == user and layout.owned_folder(proxy) == folder:
            continue
        # Two users of one folder are one fault.
        is_reported = layout.owned_folder(proxy) == folder and name < owner
        for key in _OPENED:
            if _is_in(getattr(proxy, key), folder) and not is_reported:
                message = f"{folder} belongs to `{user}`, for `{owner}`"
                remedy = FOLDER_SHARED.remedy
                if key == "directory" and layout.owned_folder(proxy) == folder:
                    remedy = "give both the same `user`, or each a folder of its own"
                yield FOLDER_SHARED(message, proxy_label(project, name, key), given, help=remedy)
                break


def _granted(
    project: Project, name: str, proxy: Proxy, system: _FileSystem, roots: Places
) -> Iterator[Diagnostic]:
    for key in ("read", "write"):
        for index, text in enumerate(getattr(proxy, key)):
            path, at = resolved(text), proxy_label(project, name, key, index)
            if taken := system.file_on_the_way(path.parent):
                yield BAD_PATH(f"{taken} is a file", at, help="choose another folder")
            elif path not in roots and ("*" in text or "?" in text):
                remedy = "name the folder: all that is in it is included"
                yield BAD_PATH("a path is not a pattern", at, help=remedy)
            elif key == "write" and path in roots and _is_only_for_root(proxy, text):
                yield WRITE_DENIED(f"{text} belongs to root", at, *filter(None, [roots[path]]))
            elif key == "write" and path not in roots and (output := _output_at(proxy, path)):
                yield BAD_PATH(
                    f"{text} would be made as a folder, but `{output}` needs a file there",
                    at,
                    proxy_label(project, name, output),
                    help="a stream needs no `write`: remove it, or name the file's folder",
                )


def _output_at(proxy: Proxy, path: PurePosixPath) -> str | None:
    if layout.is_from_the_kernel(str(path)):
        return None
    keys = ("stdout", "stderr")
    return next((key for key in keys if path.is_relative_to(resolved(getattr(proxy, key)))), None)


def _is_only_for_root(proxy: Proxy, path: str) -> bool:
    """Some of the files in `/`, and of the kernel's, are anyone's."""
    is_mixed = path == "/" or layout.is_open_to_all(path) or layout.is_from_the_kernel(path)
    return proxy.user != ROOT_USER and not is_mixed


def _written_by_others(
    project: Project, owner: str, proxies: dict[str, Proxy], roots: Places
) -> Iterator[Diagnostic]:
    """As `_shared`, for the folders that `write` gives."""
    mine = proxies[owner]
    user = user_of(owner, mine)
    for index, text in enumerate(mine.write):
        folder, given = resolved(text), proxy_label(project, owner, "write", index)
        if folder in roots or not _is_only_for_root(mine, text):
            continue
        message = f"{folder} belongs to `{user}`, for `{owner}`"
        for name, proxy in proxies.items():
            is_mine = user_of(name, proxy) == user
            # What lies in its own paths, a proxy makes and opens itself, with care.
            is_careful = is_mine and any(folder.is_relative_to(resolved(p)) for p in proxy.write)
            keys = () if is_careful or folder == layout.owned_folder(mine) else _OPENED
            if key := next((k for k in keys if _is_in(getattr(proxy, k), folder)), None):
                yield FOLDER_SHARED(message, proxy_label(project, name, key), given)
            for number, other in enumerate(() if is_mine else proxy.write):
                # Two users of one folder are one fault.
                if _is_in(other, folder) and (resolved(other) != folder or name > owner):
                    at = proxy_label(project, name, "write", number)
                    yield WRITE_DENIED(message, at, given, help="give both the same `user`")


def _is_in(path: str, folder: PurePosixPath) -> bool:
    return resolved(path).is_relative_to(folder)


RULES = (paths_have_a_place,)
