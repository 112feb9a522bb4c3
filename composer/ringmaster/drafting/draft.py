"""The whole draft, in the order of a board file, and what to tell its reader."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ringmaster.diagnostics import counted
from ringmaster.drafting import consoles, processor
from ringmaster.drafting.controllers import write_controllers
from ringmaster.drafting.devices import find_devices, write_devices
from ringmaster.drafting.interrupts import find_gic
from ringmaster.drafting.memory import write_memory
from ringmaster.drafting.names import word
from ringmaster.drafting.sheet import Sheet, comment
from ringmaster.drafting.tree import plain, read_tree
from ringmaster.errors import RingmasterError
from ringmaster.model.faults import TODO
from ringmaster.model.fields import FORMAT

_LONGEST_NAME = 48
_ESTIMATES = {
    "switch": "30us",
    "interrupt": "20us",
    "per_task": "1us",
    "kernel_call": "25us",
    "linux_call": "20us",
    "minimum_budget": "60us",
}


class BoardDraft(NamedTuple):
    text: str
    undecided: list[tuple[str, ...]]
    unsupported: list[str]

    @property
    def summary(self) -> str:
        places = Counter(map(_topic, self.undecided))
        return "\n".join(
            [
                f"{counted(len(self.undecided), 'value')} to decide, each marked {TODO}:",
                *(f"  {topic}{f' ({n})' * (n > 1)}" for topic, n in places.items()),
                "note: the doorbell and each `controls` are guesses, and the overheads estimates",
                *(f"warning: unsupported hardware: {each}" for each in self.unsupported),
            ]
        )


def _topic(path: tuple[str, ...]) -> str:
    if path[0] in ("devices", "controllers"):
        return f"{path[0]}.*.{path[-1]}"
    return ".".join(path[:2])


def draft_board(path: Path, name: str | None = None) -> BoardDraft:
    root, sheet = read_tree(path), Sheet()
    if not (cores := processor.find_cores(root)):
        hint = "give the whole tree that Linux boots with"
        raise RingmasterError(f"{plain(str(path))} has no cores under /cpus", hint)
    gic = find_gic(root)
    devices = find_devices(root, gic)

    sheet.put("format", FORMAT)
    sheet.put("name", name or word(path.stem)[:_LONGEST_NAME] or "board")
    note = "`bus` if TF-A's port has the bus keep Linux and its DMA out of some RAM, else `stage2`."
    sheet.put("isolation", TODO, note)
    sheet.put("tested", "no")
    processor.write_cores(sheet, cores)
    sheet.gap()
    processor.write_timer(sheet, root, gic)
    sheet.gap()
    write_memory(sheet, root)
    sheet.gap()
    processor.write_gic(sheet, gic)
    sheet.gap()
    write_devices(sheet, devices, consoles.find_console(root))
    consoles.write_secure_console(sheet, root, devices)
    sheet.gap()
    write_controllers(sheet, root, {each.node for each in devices.values()}, gic)
    sheet.gap()
    _write_firmware(sheet)
    sheet.gap()
    with sheet.section("linux"):
        consoles.write_linux_console(sheet, root, devices)
        _write_linux_needs(sheet)
    sheet.gap()
    _write_overheads(sheet)
    sheet.gap()
    sheet.put("yocto", {"machine": TODO}, "A MACHINE that requires Ringmaster's ringmaster.inc.")

    heading = [
        f"{root.text('model') or 'A board'}, drafted from {plain(path.name)}.",
        f"`ringmaster check` refuses this file until each {TODO} has been decided.",
        *(f"UNSUPPORTED: {each}." for each in sheet.unsupported),
    ]
    lines = [*(line for each in heading for line in comment(each)), *sheet.lines]
    return BoardDraft("\n".join(lines) + "\n", sheet.undecided, sheet.unsupported)


def _write_firmware(sheet: Sheet) -> None:
    with sheet.section("firmware"):
        sheet.put("platform", TODO, "TF-A's PLAT: the port's folder under plat/ in its source.")
        note = (
            "The boot flash, and where in it BL1 looks for the FIP: see the port's platform_def.h. "
            "A Raspberry Pi has `sd_card` in their place: see `ringmaster board show raspberrypi4`."
        )
        sheet.put("flash_size", TODO, note)
        sheet.put("fip_offset", TODO)


def _write_linux_needs(sheet: Sheet) -> None:
    note = "These three lie apart, in `memory.normal`. This is where TF-A's port leaves the tree."
    sheet.put("device_tree", {"base": TODO, "size": "1MiB"}, note)
    sheet.put("kernel_address", TODO, "A multiple of 2MiB.")
    sheet.put("initramfs_address", TODO, "Past the kernel's end: 64MiB further on will do.")
    sheet.put("minimum_share", "5%")
    sheet.put("longest_gap", "2s")


def _write_overheads(sheet: Sheet) -> None:
    note = "QEMU's figures, rounded up. Measure the board's own with `ringmaster calibrate`."
    sheet.put("overheads_estimated", True, note)
    with sheet.section("overheads"):
        for key, estimate in _ESTIMATES.items():
            sheet.put(key, estimate)
