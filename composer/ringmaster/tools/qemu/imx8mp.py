"""Boots an SD card in QEMU's i.MX 8M Plus, which has no boot ROM and can't run SPL.

This does what those two would: it loads the card's FIT image, and starts TF-A.
"""

import json
import shutil
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ringmaster.backends.quick_image.image import Image
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import CROSS
from ringmaster.boot_flows.u_boot import FIRMWARE_OFFSET, PARTITION_OFFSET
from ringmaster.plan.board import BoardPlan
from ringmaster.tools.dt_import.tree import read_tree

_FIT_OFFSET = FIRMWARE_OFFSET + 0x58000
_STAND_IN = 0x920000  # where SPL would be


def options(board: BoardPlan, image: Image, arguments: Sequence[str], folder: Path) -> list[str]:
    """QEMU must run in `folder`, which gets the files that these name."""
    assert board.qemu
    card, slot = folder / "card.img", board.qemu.sd_slot
    _copy_card(image, arguments, card)
    entry, images = _read_fit(card)
    for address, data in images.items():
        (folder / f"{address:x}.bin").write_bytes(data)
    source = str(Path(__file__).with_suffix(".S"))
    for command in (
        [f"{CROSS}gcc", "-c", f"-DBL31={entry}", f"-DSD_SLOT={slot}", source, "-o", "start.o"],
        [f"{CROSS}objcopy", "-O", "binary", "start.o", f"{_STAND_IN:x}.bin"],
    ):
        _run(command, image, folder)
    loaders = [f"force-raw=on,addr={each:#x},file={each:x}.bin" for each in (*images, _STAND_IN)]
    loaders += (f"addr={_STAND_IN:#x},cpu-num={core}" for core in range(board.cores))
    return [
        # The real GIC has these, and the model leaves them out unless it is told.
        *("-global", "arm-gicv3.has-security-extensions=on"),
        # U-Boot would wait for the power supply's chip, whose registers this memory stands in for.
        *("-device", "at24c-eeprom,bus=i2c-bus.0,address=0x25,rom-size=256,address-size=1"),
        *("-drive", f"if=sd,bus={slot},unit=0,format=raw,file={card.name}"),
        *(word for each in loaders for word in ("-device", f"loader,{each}")),
    ]


def _run(command: Sequence[str | Path], image: Image, folder: Path) -> None:
    result = subprocess.run(command, cwd=folder, env=image.inputs.environment, capture_output=True)
    if result.returncode:
        complaint = result.stderr.decode(errors="replace").strip()
        raise RingmasterError(f"cannot prepare {image.card} for QEMU: {complaint}")


def _copy_card(image: Image, arguments: Sequence[str], card: Path) -> None:
    """The copy has more arguments for Linux. QEMU's cards have a size that is a power of two."""
    assert image.card
    shutil.copyfile(image.card, card)
    with card.open("r+b") as file:
        file.truncate(1 << (card.stat().st_size - 1).bit_length())
    mcopy, settings = ["mcopy", "-n", "-o", "-i", f"{card.name}@@{PARTITION_OFFSET}"], "linux.env"
    _run([*mcopy, f"::{settings}", settings], image, card.parent)
    words = card.with_name(settings).read_text().split()
    words += (each for each in arguments if each not in words)
    card.with_name(settings).write_text(" ".join(words) + "\n")
    _run([*mcopy, settings, f"::{settings}"], image, card.parent)
    if image.initramfs:
        _run([*mcopy, image.initramfs.absolute(), "::initramfs"], image, card.parent)


def _read_fit(card: Path) -> tuple[int, dict[int, bytes]]:
    """Where to start, and what to put at each address."""
    with card.open("rb") as file:
        file.seek(_FIT_OFFSET)
        fit = file.read(PARTITION_OFFSET - _FIT_OFFSET)
    (description := card.with_name("fit-image")).write_bytes(fit[: int.from_bytes(fit[4:8])])
    root = read_tree(description)
    images, configurations = root.find("images"), root.find("configurations")
    assert images
    assert configurations
    chosen, by_name = configurations.children[0], {each.name: each for each in images.children}

    def data(name: str) -> bytes:
        start = by_name[name].number("data-position")
        return fit[start : start + by_name[name].number("data-size")]

    u_boot, others = chosen.text("firmware"), chosen.texts("loadables")
    loaded = {by_name[name].number("load"): data(name) for name in others}
    loaded[by_name[u_boot].number("load")] = data(u_boot) + data(chosen.text("fdt"))
    return next(by_name[n].number("entry") for n in others if "entry" in by_name[n]), loaded


def power_cores_on(monitor: socket.socket, cores: int, *, stay_halted: bool) -> None:
    """The model can't power a core on later, so all start now, and wait for TF-A to call them."""
    with monitor.makefile("rw") as stream:

        def execute(command: str, event: str = "", **arguments: Any) -> None:
            print(json.dumps({"execute": command, "arguments": arguments}), file=stream, flush=True)
            awaited = {"return", event} - {""}
            while awaited and (line := stream.readline()):
                reply = json.loads(line)
                if "error" in reply:
                    raise RingmasterError(f"QEMU refuses `{command}`: {reply['error']['desc']}")
                awaited -= {*reply, reply.get("event")}

        try:
            execute("qmp_capabilities")
            for core in range(1, cores):
                path = f"/machine/soc/cpu{core}"
                execute("qom-set", path=path, property="start-powered-off", value=False)
            execute("set-action", reboot="reset")
            execute("system_reset", "RESET")
            execute("set-action", reboot="shutdown")
            if not stay_halted:
                execute("cont")
        except ConnectionError:
            return  # QEMU has ended, and its caller will say why
