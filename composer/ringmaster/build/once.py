"""Libraries that are compiled once for all of a user's outputs, and kept in the cache."""

import hashlib
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ringmaster.build.host import progress, run_make
from ringmaster.output import File, OutputFolder, exclusive


def built_once(
    what: str,
    parent: Path,
    key: object,
    files: Mapping[str, File],
    make_arguments: Callable[[Path], Sequence[str]],
    environment: Mapping[str, str],
) -> Path:
    """A folder in `parent`, with `files` in its src/, for which make has run.

    It is built in its place, and counts only once it is marked.
    """
    folder = parent / hashlib.sha256(repr(key).encode()).hexdigest()[:24]
    finished = folder / "finished"
    if not finished.exists():
        with exclusive(parent) as lock:
            if not finished.exists():
                progress(f"building {what}, which is done once")
                shutil.rmtree(folder, ignore_errors=True)
                OutputFolder(folder / "src").publish(files)
                # A compiler that outlives us keeps the lock, and can't write into the next attempt.
                run_make(what, make_arguments(folder), environment, pass_fds=[lock])
                finished.touch()
    return folder
