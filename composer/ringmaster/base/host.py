"""The tools and folders of the machine that builds."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ringmaster.base.errors import RingmasterError, UsageError

CROSS = "aarch64-linux-gnu-"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

# Each program or file, with the package that has it. The lock file gives every other tool.
FETCH_TOOLS = {"apt-get": "apt", KEYRING: "debian-archive-keyring"}
# CFLAGS, MAKEFLAGS, O and their like would reach every makefile.
_KEPT_VARIABLES = ("PATH", "HOME", "TMPDIR", "LANG", "LC_ALL")
_LAST_CPU = 36  # among the fields of /proc/PID/stat that follow the command's name


def plain_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}


def require(tools: Mapping[str, str]) -> None:
    if missing := [t for t in tools if not (Path(t).exists() if "/" in t else shutil.which(t))]:
        packages = " ".join(dict.fromkeys(tools[tool] for tool in missing))
        raise UsageError(f"cannot find {', '.join(missing)}", f"sudo apt-get install {packages}")


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(os.path.realpath(os.environ.get("RINGMASTER_CACHE") or Path(base, "ringmaster")))
    if not re.fullmatch(r"[\w./+@-]+", str(folder)):
        hint = "set RINGMASTER_CACHE to a path without spaces or symbols"
        raise UsageError(f"the makefiles of Linux and TF-A can't work in {folder}", hint)
    return folder


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def supervised(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A child that ends with this block, or with this process, however that ends."""
    wrapped = ["setpriv", "--pdeathsig", "TERM", "--", *map(str, command)]
    with subprocess.Popen(wrapped, stdin=subprocess.DEVNULL, **options) as child:
        try:
            yield child
        finally:
            child.terminate()
            try:
                child.wait(timeout=5)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()


def keep_to_one_cpu(pid: int) -> None:
    """For threads that wake each other all the time, and hardly ever have work at once.

    They stay on the CPU that Linux chose, and none preempts another. Later threads inherit this.
    """
    with suppress(OSError):  # where a sandbox refuses, it is only slower
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        os.sched_setaffinity(pid, {int(fields[_LAST_CPU])})
        os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))


def run_make(
    what: str, arguments: Sequence[str], environment: Mapping[str, str], **options: Any
) -> None:
    """Its output is shown only if it fails."""
    command = ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", *arguments]
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with supervised(command, env=environment, **options) as child:
        said = child.communicate()[0].decode(errors="replace")
    if child.returncode:
        last = (line[:300] for line in said.splitlines()[-40:])
        raise RingmasterError("\n".join([f"cannot build {what}:", *last]))
