"""Helpers for every kind of test."""

import functools
import hashlib
import os
import shutil
import subprocess
import sys
import time
from copy import deepcopy
from pathlib import Path

import yaml

import emulator_turns
from ringmaster import compiler
from ringmaster.backends.compose import compose
from ringmaster.cli.main import main
from ringmaster.compiler import make_plan

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
HELLO = EXAMPLES / "systems/hello.yaml"
PRODUCT_LINE = EXAMPLES / "systems/product-line.yaml"
TOOLS = Path(sys.executable).parent
COMMAND = [sys.executable, "-m", "ringmaster"]
# What a system on each of these boards must say of its controllers.
_PENDULUMS = yaml.safe_load((EXAMPLES / "systems/pendulum.yaml").read_text())["variants"]
PI_LINUX, IMX_LINUX = (_PENDULUMS[name]["linux"] for name in ("pi4", "imx8mp"))

PSCI_NOT_SUPPORTED, PSCI_DENIED = -1, -3
POWER_CALLS = ["system_off", "system_reset", "system_suspend", "cpu_off", "cpu_suspend"]


def ringmaster(*arguments, env=None, **options):
    is_long = arguments and arguments[0] in ("build", "sdk", "run", "drill", "calibrate", "profile")
    if is_long and options.keys() <= {"cwd"} and emulator_turns.can_lend():
        with emulator_turns.lent():
            return _run([sys.executable, emulator_turns.__file__], arguments, env, options)
    return _run(COMMAND, arguments, env, options)


def _run(command, arguments, env, options):
    return subprocess.run(
        [*command, *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | (env or {}),
        check=False,
        **options,
    )


def enclave(source=EXAMPLES / "enclaves/spin", **settings):
    defaults = {"source": str(source), "period": "10ms", "budget": "1ms", "memory": "64KiB"}
    return {key: value for key, value in (defaults | settings).items() if value is not None}


def write_system(folder, enclaves, **settings):
    path = folder / "system.yaml"
    system = {"format": 1, "name": "test", "board": "qemu-virt", "enclaves": enclaves} | settings
    path.write_text(yaml.safe_dump(system, sort_keys=False))
    return path


def write_program(folder, code):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "main.c").write_text(code)
    return folder


def write_key(path, bits=2048):
    subprocess.run(["openssl", "genrsa", "-out", path, str(bits)], check=True, capture_output=True)
    return path


def write_makers_keys(folder, name="maker"):
    """The private half, and the public one."""
    private, public = folder / f"{name}.pem", folder / f"{name}.pub"
    make = ["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", private]
    for command in (make, ["openssl", "ec", "-in", private, "-pubout", "-out", public]):
        subprocess.run(command, check=True, capture_output=True)
    return private, public


def composed(description, folder, variant=None):
    compose(make_plan(compiler.check(description, variant)), folder)
    return folder


def copy_of_the_repository(copy):
    """The working tree as one commit, so that uncommitted changes are tested too."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "test"]):
        subprocess.run(["git", *command], cwd=copy, check=True)
    return copy


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file()
    }


def descendants(pid):
    try:
        children = list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    except (FileNotFoundError, ProcessLookupError):
        return []
    return children + [each for child in children for each in descendants(child)]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return holds


def program(name):
    """One of the boot tests' enclaves."""
    return ROOT / "tests/boot/enclaves" / name


def talker(name, **settings):
    """One of them that can print."""
    return enclave(program(name), **{"shared_memory": "12KiB"} | settings)


def meter(period, budget, every=20, children=(), **settings):
    """A spinner that reports on its own timing every so many periods. Times are microseconds."""
    times = {"period": f"{period}us", "budget": f"{budget}us"}
    return talker("meter", args=[*children, period, every], **times | settings)


def marked_line(name, mark):
    """As FILE:LINE, the line of a test enclave that ends in the comment `mark`."""
    (file,) = program(name).glob("main.c*")
    lines = enumerate(file.read_text().splitlines(), 1)
    return next(f"{file}:{number}" for number, line in lines if line.endswith(f"/* {mark} */"))


def changed_board(folder, name, changes):
    """A copy of a built-in board. Each change has a dotted path, and None removes the key."""
    board = yaml.safe_load((ROOT / f"boards/{name}.yaml").read_text())
    for path, value in deepcopy(changes).items():
        *parents, key = path.split(".")
        section = functools.reduce(dict.get, parents, board)
        section[key] = value
        if value is None:
            del section[key]
    (folder / "changed.yaml").write_text(yaml.safe_dump(board))
    return str(folder / "changed.yaml")


def board_with_a_real_line(folder, name="qemu-virt", **uart):
    """One of QEMU's, whose uart1 has a speed, as on hardware."""
    board = yaml.safe_load((ROOT / f"boards/{name}.yaml").read_text())
    board["devices"]["uart1"] |= {"clock": "24MHz", "bit_rate": 115200} | uart
    (folder / "real-line.yaml").write_text(yaml.safe_dump(board))
    return str(folder / "real-line.yaml")


def psci_refusal(call):
    """PSCI demands the other calls, so they exist even where they are forbidden."""
    return {"result": PSCI_NOT_SUPPORTED if call == "system_suspend" else PSCI_DENIED}


COMMANDS = {name: main.get_command(None, name) for name in main.list_commands(None)}
