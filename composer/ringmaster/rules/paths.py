"""Where a description puts things in Linux's file system: files, working folders and streams."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from ringmaster.diagnostics import Diagnostic, Label, Rule
from ringmaster.load.sources import BadSource
from ringmaster.model.faults import BAD_PATH
from ringmaster.model.fields import where_known
from ringmaster.model.linux_side import ROOT_USER, Proxy
from ringmaster.model.project import Project
from ringmaster.rules import layout
from ringmaster.rules.layout import STANDARD_FOLDERS, STREAMS, folders_of, initramfs_room, resolved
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

FILES_TOO_LARGE = Rule(
    "files-too-large",
    "`linux.files` has more than Linux can hold in RAM.",
    "The quick build, and so each pull request's drill, puts them in an initramfs. Linux holds "
    "that twice while it unpacks it, so it may take a third of Linux's RAM.",
    "install the large ones with a recipe, under `linux.packages`",
)

_OWN_FILES = 8 << 20  # busybox, the proxy, the modules and the launchers, with room to spare
_ARCHIVE_ENTRY = 256  # a file's header and padding, and its folder's
_OPENED = ("directory", *STREAMS)

Places = dict[PurePosixPath, Label | None]


class _FileSystem:
    """Each file and folder, with the place in the description that has put it there."""

    def __init__(self, project: Project) -> None:
        self.files: Places = dict.fromkeys(layout.starting_files(project))
        self.folders: Places = dict.fromkeys(STANDARD_FOLDERS)

    def add_folder(self, path: PurePosixPath, at: Label) -> None:
        for folder in (path, *path.parents):
            self.folders.setdefault(folder, at)

    def file_on_the_way(self, path: PurePosixPath) -> PurePosixPath | None:
        return next((each for each in (path, *path.parents) if each in self.files), None)


class _Users:
    """For each folder, the proxies with a path in it. So no rule compares all pairs of paths."""

    def __init__(self, proxies: dict[str, Proxy]) -> None:
        self.proxies = proxies
        self.opening: dict[PurePosixPath, dict[str, str]] = {}
        """Each with the first of its keys that does."""
        self.writing: dict[PurePosixPath, list[tuple[str, int]]] = {}
        self.written: dict[str, set[PurePosixPath]] = {name: set() for name in proxies}
        for name, proxy in proxies.items():
            for key in _OPENED:
                with where_known:
                    for folder in folders_of(getattr(proxy, key)):
                        self.opening.setdefault(folder, {}).setdefault(name, key)
            with where_known:
                for index, path in enumerate(proxy.write):
                    self.written[name].add(resolved(path))
                    for folder in folders_of(path):
                        self.writing.setdefault(folder, []).append((name, index))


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
    users = _Users(proxies)
    for name, proxy in proxies.items():
        with where_known:
            yield from _misplaced(project, name, proxy, system)
        with where_known:
            yield from _shared(project, name, users, copied)
        with where_known:
            yield from _granted(project, name, proxy, system, roots)
        with where_known:
            yield from _written_by_others(project, name, users, roots)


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


def _shared(project: Project, owner: str, users: _Users, copied: Places) -> Iterator[Diagnostic]:
    mine, given = users.proxies[owner], proxy_label(project, owner, "directory")
    if not (folder := layout.owned_folder(mine)):
        return
    user = user_of(owner, mine)
    writes_there = any(resolved(each).parent == folder for each in (mine.stdout, mine.stderr))
    if writes_there and (entry := copied.get(folder)):
        yield FOLDER_SHARED(
            f"`linux.files` makes {folder} root's", given, entry, help="copy the files elsewhere"
        )
    for name, key in users.opening.get(folder, {}).items():
        proxy = users.proxies[name]
        is_same_folder = layout.owned_folder(proxy) == folder
        # Two users of one folder are one fault.
        if is_same_folder and (user_of(name, proxy) == user or name < owner):
            continue
        remedy = FOLDER_SHARED.remedy
        if key == "directory" and is_same_folder:
            remedy = "give both the same `user`, or each a folder of its own"
        message = f"{folder} belongs to `{user}`, for `{owner}`"
        yield FOLDER_SHARED(message, proxy_label(project, name, key), given, help=remedy)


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
    project: Project, owner: str, users: _Users, roots: Places
) -> Iterator[Diagnostic]:
    """As `_shared`, for the folders that `write` gives."""
    mine = users.proxies[owner]
    user = user_of(owner, mine)
    for index, text in enumerate(mine.write):
        folder, given = resolved(text), proxy_label(project, owner, "write", index)
        if folder in roots or not _is_only_for_root(mine, text):
            continue
        message = f"{folder} belongs to `{user}`, for `{owner}`"
        opening = {} if folder == layout.owned_folder(mine) else users.opening.get(folder, {})
        for name, key in opening.items():
            # What lies in its own paths, a proxy makes and opens itself, with care.
            is_mine = user_of(name, users.proxies[name]) == user
            if not is_mine or folders_of(text).isdisjoint(users.written[name]):
                yield FOLDER_SHARED(message, proxy_label(project, name, key), given)
        for name, number in users.writing[folder]:
            proxy = users.proxies[name]
            # Two users of one folder are one fault.
            is_first = resolved(proxy.write[number]) != folder or name > owner
            if is_first and user_of(name, proxy) != user:
                at = proxy_label(project, name, "write", number)
                yield WRITE_DENIED(message, at, given, help="give both the same `user`")


def files_fit_the_ram(project: Project) -> Iterator[Diagnostic]:
    """The quick image is an initramfs, as is Yocto's without a disk."""
    size = 0
    for destination in project.system.linux.files:
        with suppress(BadSource):
            for name, file in project.image_files(destination).items():
                size += _ARCHIVE_ENTRY + len(name.encode()) + len(file.read())
    if not size:
        return
    for enclave in project.system.enclaves.values():
        size += enclave.memory if enclave.start == "proxy" else 0
    if size > (room := initramfs_room(project.board) - _OWN_FILES):
        message = f"with the enclaves' programs they take {size >> 20}MiB, and {room >> 20}MiB fit"
        yield FILES_TOO_LARGE(message, project.system_tree.key_label("linux", "files"))


RULES = (paths_have_a_place, files_fit_the_ram)
