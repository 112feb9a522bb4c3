"""The whole draft, in the order of a board file, and what to tell its reader."""

from collections import Counter
from pathlib import Path

from ringmaster.base.errors import RingmasterError
from ringmaster.base.text import counted, only_if
from ringmaster.model.fields import FORMAT
from ringmaster.model.rules import TODO
from ringmaster.tools.dt_import import consoles, processor
from ringmaster.tools.dt_import.controllers import write_controllers
from ringmaster.tools.dt_import.devices import SIMPLE_KINDS, find_devices, write_devices
from ringmaster.tools.dt_import.interrupts import find_gic
from ringmaster.tools.dt_import.memory import write_memory
from ringmaster.tools.dt_import.names import word
from ringmaster.tools.dt_import.tree import plain, read_tree
from ringmaster.tools.dt_import.yaml_writer import YamlWriter, comment

_LONGEST_NAME = 48
_ESTIMATES = {
    "switch": "30us",
    "interrupt": "20us",
    "per_task": "1us",
    "kernel_call": "25us",
    "linux_call": "20us",
    "minimum_budget": "60us",
}


class BoardDraft:
    def __init__(self, writer: YamlWriter, title: str) -> None:
        self.undecided, self.unsupported = writer.undecided, writer.unsupported
        self.limits = writer.limits
        heading = [
            title,
            f"`ringmaster check` refuses this file until each {TODO} has been decided.",
            *(f"UNSUPPORTED: {each}." for each in self.unsupported),
        ]
        lines = [*(line for each in heading for line in comment(each)), *writer.lines]
        self.text = "\n".join(lines) + "\n"
        places = Counter(map(_topic, self.undecided))
        summary = [
            f"{counted(len(self.undecided), 'value')} to decide, each marked {TODO}:",
            *(f"  {topic}{only_if(n > 1, f' ({n})')}" for topic, n in places.items()),
            "note: the doorbell and each `controls` are guesses, and the overheads estimates",
            *(f"note: {each}" for each in self.limits),
            *(f"warning: unsupported hardware: {each}" for each in self.unsupported),
        ]
        self.summary = "\n".join(summary)


def _topic(path: tuple[str, ...]) -> str:
    if path[0] in ("devices", "controllers"):
        return f"{path[0]}.*.{path[-1]}"
    return ".".join(path[:2])


def draft_board(path: Path, name: str | None = None) -> BoardDraft:
    root, writer = read_tree(path), YamlWriter()
    if not (cores := processor.find_cores(root)):
        hint = "give the whole tree that Linux boots with"
        raise RingmasterError(f"{plain(str(path))} has no cores under /cpus", hint)
    gic = find_gic(root)
    devices = find_devices(root, gic)

    writer.put("format", FORMAT)
    writer.put("name", name or word(path.stem)[:_LONGEST_NAME] or "board")
    note = "`bus` if TF-A's port has the bus keep Linux and its DMA out of some RAM, else `stage2`."
    writer.put("isolation", TODO, note)
    writer.put("tested", "no")
    processor.write_cores(writer, cores)
    writer.gap()
    processor.write_timer(writer, root, gic)
    writer.gap()
    write_memory(writer, root)
    writer.gap()
    processor.write_gic(writer, gic)
    writer.gap()
    write_devices(writer, devices, consoles.find_console(root))
    consoles.write_secure_console(writer, root, devices)
    writer.gap()
    simple = {each.node for each in devices.values() if each.kind in SIMPLE_KINDS}
    write_controllers(writer, root, simple, gic)
    writer.gap()
    _write_firmware(writer)
    writer.gap()
    with writer.section("linux"):
        consoles.write_linux_console(writer, root, devices)
        _write_linux_needs(writer)
    writer.gap()
    _write_overheads(writer)
    writer.gap()
    writer.put("yocto", {"machine": TODO}, "A MACHINE that requires Ringmaster's ringmaster.inc.")
    model = root.text("model") or "A board"
    return BoardDraft(writer, f"{model}, drafted from {plain(path.name)}.")


def _write_firmware(writer: YamlWriter) -> None:
    with writer.section("firmware"):
        writer.put("platform", TODO, "TF-A's PLAT: the port's folder under plat/ in its source.")
        note = (
            "The boot flash, and where in it BL1 looks for the FIP: see the port's platform_def.h. "
            "In their place, a Raspberry Pi has `sd_card` and an i.MX 8M has `u_boot`: see "
            "`ringmaster board show` for `raspberrypi4` and `imx8mp-evk`."
        )
        writer.put("flash_size", TODO, note)
        writer.put("fip_offset", TODO)


def _write_linux_needs(writer: YamlWriter) -> None:
    note = "These three lie apart, in `memory.normal`. This is where TF-A's port leaves the tree."
    writer.put("device_tree", {"base": TODO, "size": "1MiB"}, note)
    writer.put("kernel_address", TODO, "A multiple of 2MiB.")
    writer.put("initramfs_address", TODO, "Past the kernel's end: 64MiB further on will do.")
    writer.put("minimum_share", "5%")
    writer.put("longest_gap", "2s")


def _write_overheads(writer: YamlWriter) -> None:
    note = "QEMU's figures, rounded up. Measure the board's own with `ringmaster calibrate`."
    writer.put("overheads_estimated", True, note)
    with writer.section("overheads"):
        for key, estimate in _ESTIMATES.items():
            writer.put(key, estimate)
