"""Files and folders that a description has copied to the output as they are."""

import re
import stat
from collections.abc import Iterator
from pathlib import Path

from ringmaster.base.diagnostics import BadInput, Rule
from ringmaster.base.output import File
from ringmaster.project.sources import walk

MAX_COPY_BYTES = 256 << 20

_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----\s++(?:[\w-]++: .*+\s++)*+[A-Za-z0-9+/]{40}"
)
_NOT_COPIED = (".git", "__pycache__")
CACHE_MARK = "CACHEDIR.TAG"  # BitBake and Cargo leave one in their build folders

COPY_UNREADABLE = Rule(
    "copy-unreadable",
    "A file or a layer that is to be copied can't be read.",
    f"Each entry of `files` and `layers` is copied into the output, up to {MAX_COPY_BYTES >> 20}MiB"
    ". Links are followed. `.git`, BitBake's build folder and Ringmaster's outputs are left out.",
    "correct the path; it starts from the folder of the file that names it",
    "linux:\n  files: {/etc/motd: nowhere}",
)
PRIVATE_KEY_COPIED = Rule(
    "private-key-copied",
    "A file that would be copied to the output holds a private key, in PEM form.",
    "The output is made to be committed and passed on, and the image with it.",
    "move the key elsewhere; give a device its own keys when it is made, or at its first boot",
)


def read_copy(path: Path) -> dict[str, File]:
    """A folder's files by their paths in it, or a single file under the empty name."""
    files: dict[str, File] = {}
    room = MAX_COPY_BYTES
    try:
        for name, each in _paths_in(path) if path.is_dir() else [("", path)]:
            status = each.stat()
            if not stat.S_ISREG(status.st_mode):
                message = f"{each} is not an ordinary file"
                raise BadInput(COPY_UNREADABLE, message, "move it elsewhere")
            if (room := room - status.st_size) < 0:
                message = f"{path} has more than {MAX_COPY_BYTES >> 20}MiB"
                raise BadInput(COPY_UNREADABLE, message, "have a recipe fetch its large files")
            files[name] = File(data := each.read_bytes(), bool(status.st_mode & stat.S_IXUSR))
            refuse_private_key(each, data)
    except OSError as error:
        raise BadInput(COPY_UNREADABLE, f"cannot read {error.filename}: {error.strerror}") from None
    if not files:
        raise BadInput(COPY_UNREADABLE, f"{path} has no file to copy")
    return files


def refuse_private_key(path: Path, data: bytes) -> None:
    if _PRIVATE_KEY.search(data):
        raise BadInput(PRIVATE_KEY_COPIED, f"{path} holds a private key")


def _paths_in(folder: Path) -> Iterator[tuple[str, Path]]:
    for parent, folders, names in walk(folder, each_once=False):
        if CACHE_MARK in names:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name not in _NOT_COPIED]
        for path in (Path(parent, name) for name in names if name not in _NOT_COPIED):
            yield path.relative_to(folder).as_posix(), path
