"""A driver in an enclave, against the kernel's for the same kind of device, in one boot."""

import dataclasses
import json
import re
import sys
from pathlib import Path

import yaml

from ringmaster import compiler
from ringmaster.backends.quick_image.image import build_image
from ringmaster.base.text import aligned
from ringmaster.project.loading import built_in_boards
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot

HERE = Path(__file__).resolve().parent
FOLDER = HERE.parent / "build/bench-drivers"
TARGET = 1.0686  # what RT-TEE's sandbox for drivers costs
_TIMEOUT = 300
_KINDS: dict[str, dict[str, object]] = {
    "mapped": {},
    "checked": {
        "registers": [
            {"offset": 0x3F0, "write": 0xFC, "ignores_zeros": True},
            {"offset": 0x3FC},
            {"offset": 0x400, "write": 0xFC},
            {"offset": 0x41C, "write": 0xFF, "ignores_zeros": True},
        ]
    },
}


def ratios(access: dict[str, object]) -> dict[str, float]:
    board = yaml.safe_load(built_in_boards()["qemu-virt-stage2"].read_text())
    board["devices"]["gpio0"] |= {"driver": "own", **access}
    # With one core, nothing else runs on the instruction clock.
    (FOLDER / "board.yaml").write_text(json.dumps(board | {"cores": 1}))
    enclave = {"source": str(HERE / "programs/pins"), "devices": ["gpio0", "gpio1"]}
    enclave |= {"period": "100ms", "budget": "50ms", "memory": "64KiB", "shared_memory": "12KiB"}
    system = {"format": 1, "name": "bench", "board": "board.yaml", "enclaves": {"pins": enclave}}
    system["linux"] = {"disable": ["fw-cfg", "virtio", "pcie"]}
    (FOLDER / "system.yaml").write_text(json.dumps(system))
    plan = compiler.make_plan(compiler.check(FOLDER / "system.yaml"))
    image = build_image(plan, FOLDER / "out", FOLDER / "system.lock")
    console = bytearray()
    quick = dataclasses.replace(image, kernel_args=QUICK_BOOT)
    if not boot(plan.board, quick, console.extend, ["write ", "exited with status 0"], _TIMEOUT):
        raise RuntimeError(f"the program has failed:\n{console.decode(errors='replace')}")
    rows = re.findall(r"(?m)^(read|write) (\d+) (\d+)$", console.decode(errors="replace"))
    return {operation: int(own) / int(kernels) for operation, own, kernels in rows}


def main() -> int:
    FOLDER.mkdir(parents=True, exist_ok=True)
    rows = [
        (kind, operation, f"{ratio:.3f}", "met" if ratio <= TARGET else "MISSED")
        for kind, access in _KINDS.items()
        for operation, ratio in ratios(access).items()
    ]
    print("\n".join(aligned([("device", "operation", "ratio", f"at most {TARGET}"), *rows])))
    return int(any(row[-1] != "met" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
