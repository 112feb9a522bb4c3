"""Where a description puts things in Linux's file system: files, working folders and streams."""

from contextlib import suppress
from pathlib import PurePosixPath

from ringmaster.analysis import rootfs
from ringmaster.analysis.core import Analysis, Entry, derived
from ringmaster.analysis.proxies import configured_proxies, proxies, user_of
from ringmaster.analysis.reach import lost_disk
from ringmaster.analysis.rootfs import STANDARD_FOLDERS, STREAMS, folders_of, resolved
from ringmaster.base.diagnostics import BadInput, Label, Rule
from ringmaster.base.text import only_if
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.linux_side import ROOT_USER, Proxy
from ringmaster.model.rules import BAD_PATH
from ringmaster.model.unknown import known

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
READ_ONLY_ROOT = Rule(
    "read-only-root",
    "A proxy writes to a root file system that is read-only.",
    "With `linux.read_only`, only /var/lib and /var/log are kept on a writable partition. /run, "
    "/tmp and /var/tmp are in RAM.",
    "use a folder in /var/lib",
    "linux: {read_only: true}\n"
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {directory: /srv/a}",
)
READ_ONLY_NEEDS_DISK = Rule(
    "read-only-needs-disk",
    "The root file system is to be read-only, and Linux has no disk.",
    "Without its disk, Linux runs from an initramfs, which it can write and which keeps nothing.",
    "remove `read_only`, or leave Linux its disk",
    "board: qemu-virt-stage2\nlinux: {read_only: true, disable: [fw-cfg, virtio, pcie]}",
)

_OWN_FILES = 8 << 20  # busybox, the proxy, the modules and the launchers, with room to spare
_ARCHIVE_ENTRY = 256  # a file's header and padding, and its folder's
_OPENED = ("directory", *STREAMS)

Places = dict[PurePosixPath, Label | None]


class _FileSystem:
    """Each file and folder, with the place in the description that has put it there.

    It also has, for each folder, the proxies with a path in it, so no check compares all pairs.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.files: Places = dict.fromkeys(rootfs.starting_files(analysis))
        self.folders: Places = dict.fromkeys(STANDARD_FOLDERS)
        destinations = known(lambda: analysis.system.linux.files) or ()
        self.collisions = [f for each in destinations for f in self._add_files(analysis, each)]
        self.copied = dict(self.folders)
        self.roots = self.copied | self.files
        self.proxies = {each.name: each for each in configured_proxies(analysis)}
        self.opening: dict[PurePosixPath, dict[str, str]] = {}
        """Each with the first of its keys that does."""
        self.writing: dict[PurePosixPath, list[tuple[str, int]]] = {}
        for proxy in self.proxies.values():
            for key in filter(proxy.settings.if_known, _OPENED):
                path = getattr(proxy.settings, key)
                for folder in folders_of(path):
                    self.opening.setdefault(folder, {}).setdefault(proxy.name, key)
                if key != "stdin":
                    needed = resolved(path) if key == "directory" else resolved(path).parent
                    self._add_folder(needed, proxy.label("directory"))
            for index, path in enumerate(proxy.settings.if_known("write") or ()):
                for folder in folders_of(path):
                    self.writing.setdefault(folder, []).append((proxy.name, index))

    def _add_folder(self, path: PurePosixPath, at: Label) -> None:
        for folder in (path, *path.parents):
            self.folders.setdefault(folder, at)

    def file_on_the_way(self, path: PurePosixPath) -> PurePosixPath | None:
        return next((each for each in (path, *path.parents) if each in self.files), None)

    def _add_files(self, analysis: Analysis, destination: str) -> Findings:
        at = analysis.system_tree.key_label("linux", "files", destination)
        try:
            names = analysis.image_files(destination)
        except BadInput as problem:
            yield problem.at(analysis.system_tree.label("linux", "files", destination))
            return
        for name in names:
            path, other = resolved(name), None
            if path in self.folders:
                message = f"{name} is a folder: to copy into it, end the path with `/`"
                other = self.folders[path]
            elif rootfs.is_empty_at_boot(name):
                message = f"Linux would hide {name} as it starts"
            elif taken := self.file_on_the_way(path):
                other = self.files[taken]
                whose = "another entry's" if other else "Ringmaster's own"
                message = f"{taken} is {whose} file"
            else:
                self.files[path] = at
                self._add_folder(path.parent, at)
                continue
            yield FILES_COLLIDE(message, at, *filter(None, [other]))
            return


file_system = derived(_FileSystem)


@check(ALL)
def files_have_a_place(analysis: Analysis) -> Findings:
    return file_system(analysis).collisions


@check(ALL, each=configured_proxies)
def opened_paths_have_a_place(analysis: Analysis, proxy: Entry[Proxy]) -> Findings:
    system = file_system(analysis)
    for key in _OPENED:
        text, at = getattr(proxy.settings, key), proxy.label(key)
        path = resolved(text)
        if taken := system.file_on_the_way(path if key == "directory" else path.parent):
            also = filter(None, [system.files[taken]])
            yield BAD_PATH(f"{taken} is a file", at, *also, help="choose another folder")
        elif key != "directory" and path in system.folders:
            yield BAD_PATH(f"{text} is a folder", at, help="name a file in it")
        elif key == "directory" and rootfs.is_from_the_kernel(text) and path.parts[2:]:
            yield BAD_PATH(f"no folder is made in /{path.parts[1]}", at, help="use one in /run")


@check(ALL, each=configured_proxies)
def directory_is_its_own(analysis: Analysis, owner: Entry[Proxy]) -> Findings:
    system, mine, given = file_system(analysis), owner.settings, owner.label("directory")
    if not (folder := rootfs.owned_folder(mine)):
        return
    user = user_of(owner.name, mine)
    writes_there = any(resolved(each).parent == folder for each in (mine.stdout, mine.stderr))
    if writes_there and (entry := system.copied.get(folder)):
        message = f"`linux.files` makes {folder} root's"
        yield FOLDER_SHARED(message, given, entry, help="copy the files elsewhere")
    for name, key in system.opening.get(folder, {}).items():
        other = system.proxies[name]
        is_same_folder = rootfs.owned_folder(other.settings) == folder
        # Two users of one folder are one error.
        if is_same_folder and (user_of(name, other.settings) == user or name < owner.name):
            continue
        is_shared = key == "directory" and is_same_folder
        remedy = only_if(is_shared, "give both the same `user`, or each a folder of its own")
        message = f"{folder} belongs to `{user}`, for `{owner.name}`"
        yield FOLDER_SHARED(message, other.label(key), given, help=remedy)


@check(ALL, each=configured_proxies)
def granted_paths_have_a_place(analysis: Analysis, entry: Entry[Proxy]) -> Findings:
    system, proxy = file_system(analysis), entry.settings
    roots = system.roots
    for key in ("read", "write", "sealed"):
        for index, text in enumerate(getattr(proxy, key)):
            path, at = resolved(text), entry.label(key, index)
            if taken := system.file_on_the_way(path.parent):
                yield BAD_PATH(f"{taken} is a file", at, help="choose another folder")
            elif path not in roots and ("*" in text or "?" in text):
                remedy = "name the folder: all that is in it is included"
                yield BAD_PATH("a path is not a pattern", at, help=remedy)
            elif key == "write" and path in roots and _is_only_for_root(proxy, text):
                yield WRITE_DENIED(f"{text} belongs to root", at, *filter(None, [roots[path]]))
            elif key == "write" and path not in roots and (output := _output_at(proxy, path)):
                message = f"{text} would be made as a folder, but `{output}` needs a file there"
                remedy = "a stream needs no `write`: remove it, or name the file's folder"
                yield BAD_PATH(message, at, entry.label(output), help=remedy)


def _output_at(proxy: Proxy, path: PurePosixPath) -> str | None:
    if rootfs.is_from_the_kernel(str(path)):
        return None
    keys = ("stdout", "stderr")
    return next((key for key in keys if path.is_relative_to(resolved(getattr(proxy, key)))), None)


def _is_only_for_root(proxy: Proxy, path: str) -> bool:
    """Some of the files in `/`, and of the kernel's, are anyone's."""
    is_mixed = path == "/" or rootfs.is_open_to_all(path) or rootfs.is_from_the_kernel(path)
    return proxy.user != ROOT_USER and not is_mixed


@check(ALL, each=configured_proxies)
def written_folders_are_its_own(analysis: Analysis, owner: Entry[Proxy]) -> Findings:
    system, mine = file_system(analysis), owner.settings
    user = user_of(owner.name, mine)
    for index, text in enumerate(mine.write):
        folder, given = resolved(text), owner.label("write", index)
        if folder in system.roots or not _is_only_for_root(mine, text):
            continue
        message = f"{folder} belongs to `{user}`, for `{owner.name}`"
        opening = {} if folder == rootfs.owned_folder(mine) else system.opening.get(folder, {})
        for name, key in opening.items():
            other = system.proxies[name]
            # What lies in its own paths, a proxy makes and opens itself, with care.
            is_mine = user_of(name, other.settings) == user
            if not is_mine or folders_of(text).isdisjoint(map(resolved, other.settings.write)):
                yield FOLDER_SHARED(message, other.label(key), given)
        for name, number in system.writing[folder]:
            other = system.proxies[name]
            # Two users of one folder are one error.
            is_first = resolved(other.settings.write[number]) != folder or name > owner.name
            if is_first and user_of(name, other.settings) != user:
                at = other.label("write", number)
                yield WRITE_DENIED(message, at, given, help="give both the same `user`")


@check(ALL)
def files_fit_the_ram(analysis: Analysis) -> Findings:
    """The quick image is an initramfs, as is Yocto's without a disk."""
    size = 0
    for destination in analysis.system.linux.files:
        with suppress(BadInput):
            for name, file in analysis.image_files(destination).items():
                size += _ARCHIVE_ENTRY + len(name.encode()) + len(file.read())
    if not size:
        return
    for enclave in analysis.system.enclaves.values():
        size += enclave.memory if enclave.start == "proxy" else 0
    if size > (room := rootfs.initramfs_room(analysis.board) - _OWN_FILES):
        message = f"with the enclaves' programs they take {size >> 20}MiB, and {room >> 20}MiB fit"
        yield FILES_TOO_LARGE(message, analysis.system_tree.key_label("linux", "files"))


@check(ALL)
def root_is_on_a_disk(analysis: Analysis) -> Findings:
    if analysis.system.linux.read_only and (lost := lost_disk(analysis)):
        message = f"the root is in RAM, because Linux can't reach `{lost[0]}`"
        yield READ_ONLY_NEEDS_DISK(message, analysis.system_tree.label("linux", "read_only"))


@check(ALL, each=proxies)
def proxy_writes_where_it_can(analysis: Analysis, proxy: Entry[Proxy]) -> Findings:
    if analysis.system.linux.read_only:
        for place, path in rootfs.written_on_the_root(proxy.settings):
            yield READ_ONLY_ROOT(f"{path} is read-only", proxy.label(*place))
