"""The command line and the environment of an enclave's process."""

import json
import os
import shlex
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, NoReturn

from ringmaster.backends.quick_image.secrets import read_secret
from ringmaster.plan.enclaves import EnclavePlan

# ThreadSanitizer would go on after a finding, and let the tasks run for a second after `main`.
_TSAN_OPTIONS = "halt_on_error=1:atexit_sleep_ms=0"
_OPTIONS = {
    "ASAN_OPTIONS": "",
    "UBSAN_OPTIONS": "",
    "LSAN_OPTIONS": "",
    "TSAN_OPTIONS": _TSAN_OPTIONS,
}
# A finding then stops in the debugger. The search for leaks can't run under one.
_OPTIONS_UNDER_GDB = _OPTIONS | {
    "ASAN_OPTIONS": "abort_on_error=1:detect_leaks=0",
    "UBSAN_OPTIONS": "abort_on_error=1",
    "TSAN_OPTIONS": f"{_TSAN_OPTIONS}:abort_on_error=1",
}

# gdb would hand on its own environment, and pass the arguments through a shell.
_LAUNCH = "RINGMASTER_LAUNCH"
_LAUNCHER = (
    "import json, os, signal, sys; signal.signal(signal.SIGPIPE, signal.SIG_DFL); "
    f"os.execve(sys.argv[1], *json.loads(os.environ[{json.dumps(_LAUNCH)}]))"
)


class Launch(NamedTuple):
    executable: str
    arguments: list[str]
    environment: dict[str, str]


def launch_of(
    enclave: EnclavePlan, program: Path, under_gdb: bool, variables: Mapping[str, str]
) -> Launch:
    arguments, environment = [enclave.name, *enclave.args], {}
    for name, ours in (_OPTIONS_UNDER_GDB if under_gdb else _OPTIONS).items():
        if options := ":".join(filter(None, (ours, os.environ.get(name)))):
            environment[name] = options
    environment |= {name: os.fsdecode(read_secret(file)) for name, file in enclave.secrets.items()}
    environment |= {**enclave.env, **variables}
    if not under_gdb:
        return Launch(str(program), arguments, environment)
    launch = {_LAUNCH: json.dumps([arguments, environment]), "SHELL": "/bin/sh"}
    wrapper = shlex.join([sys.executable, "-I", "-c", _LAUNCHER])
    command = ["gdb", "-q", "-ex", f"set exec-wrapper {wrapper}", str(program)]
    return Launch("gdb", command, os.environ | launch)


def become(enclave: EnclavePlan, program: Path, under_gdb: bool) -> NoReturn:
    """Replaces this process, so that the program has its terminal, signals and exit status."""
    launch = launch_of(enclave, program, under_gdb, {})
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execvpe(launch.executable, launch.arguments, launch.environment)
