"""The web server of services.yaml, against the same one with its key in its process."""

import dataclasses
import json
import re
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

from ringmaster import compiler
from ringmaster.backends.quick_image.image import build_image
from ringmaster.base.text import aligned
from ringmaster.plan.system import Plan
from ringmaster.project.loading import built_in_boards
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parent / "examples/systems/services.yaml"
FOLDER = HERE.parent / "build/bench-web-server"
TARGET = 1.108  # what Sirius costs Apache
_IN_ENCLAVE, _IN_PROCESS = "443", "8443"
_PAGE = "/srv/index.html"
_TIMEOUT = 170


class Request(NamedTuple):
    """Its nanoseconds."""

    whole: float
    without_client: float


def _plan() -> Plan:
    board = yaml.safe_load(built_in_boards()["qemu-virt"].read_text())
    # With one core, nothing else runs on the instruction clock.
    (FOLDER / "board.yaml").write_text(json.dumps(board | {"cores": 1}))
    programs = {
        "plain": ("web_with_key", _IN_PROCESS, _PAGE),
        "load": ("web_load", _IN_PROCESS, _IN_ENCLAVE),
    }
    services = {
        name: {"source": str(HERE / "programs" / folder), "command": [name, *arguments]}
        | {"libraries": ["teec", "mbedtls"]}  # so that both servers run on one C library
        for name, (folder, *arguments) in programs.items()
    }
    files = {_PAGE: str(EXAMPLE.parent / "files/index.html")}
    linux = {"services": {**services, "visitor": None}, "files": files}
    system = {"format": 1, "include": [str(EXAMPLE)], "board": "board.yaml", "linux": linux}
    (FOLDER / "system.yaml").write_text(json.dumps(system))
    return compiler.make_plan(compiler.check(FOLDER / "system.yaml"))


def _median_request(console: str, port: str) -> Request:
    rounds = re.findall(rf"(?m)^port {port}: whole (\d+) client (\d+)$", console)
    times = [(int(whole), int(whole) - int(client)) for whole, client in rounds]
    return Request(*map(statistics.median, zip(*times, strict=True)))


def main() -> int:
    FOLDER.mkdir(parents=True, exist_ok=True)
    plan, output = _plan(), bytearray()
    image = build_image(plan, FOLDER / "out", FOLDER / "system.lock")
    quick = dataclasses.replace(image, kernel_args=QUICK_BOOT)
    has_ended = boot(plan.board, quick, output.extend, "all requests are made", _TIMEOUT)
    (FOLDER / "console.txt").write_text(console := output.decode(errors="replace"))
    if not has_ended:
        raise RuntimeError(f"a program has failed; see {FOLDER / 'console.txt'}")
    plain, sealed = (_median_request(console, port) for port in (_IN_PROCESS, _IN_ENCLAVE))
    rows = [
        (name, f"{a / 1e6:.2f}ms", f"{b / 1e6:.2f}ms", f"{b / a:.3f}", _outcome(b / a))
        for name, a, b in zip(("whole", "without the client"), plain, sealed, strict=True)
    ]
    headings = "a request", "key in the process", "key in the enclave", "ratio", f"at most {TARGET}"
    print("\n".join(aligned([headings, *rows])))
    return int(any(row[-1] != "met" for row in rows))


def _outcome(ratio: float) -> str:
    return "met" if ratio <= TARGET else "MISSED"


if __name__ == "__main__":
    sys.exit(main())
