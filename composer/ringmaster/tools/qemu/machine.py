"""Boots an image in QEMU, with both consoles on one stream."""

import os
import selectors
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from ringmaster.backends.quick_image.image import Image
from ringmaster.base.errors import RingmasterError, UsageError
from ringmaster.base.host import keep_to_one_cpu, supervised
from ringmaster.plan.board import BoardPlan, QemuPlan
from ringmaster.tools.enrolment import VAULT_FILE, vault_of_a_drill
from ringmaster.tools.qemu import imx8mp
from ringmaster.tools.qemu.console import Console, are_finished, have_shown
from ringmaster.tools.qemu.flash import flash_options, kept_vault
from ringmaster.tools.qemu.keyboard import Keyboard
from ringmaster.tools.qemu.nics import Destination, Forward, nic_options
from ringmaster.tools.qemu.wires import Wire, connected, linux_port_options

Clock = Literal["instructions", "host"]

_ECHO_PATIENCE = 0.03  # seconds

# Leaves out Linux's self-tests, tracing and certificates, which are five sixths of its boot.
QUICK_BOOT = (
    "cryptomgr.notests",
    "rodata=off",
    "initcall_blacklist=bpf_dummy_struct_ops_init,bpf_tcp_ca_kfunc_init,jent_mod_init,"
    "load_system_certificate_list,ftrace_check_for_weak_functions,trace_eval_init,"
    "tracer_init_tracefs,init_blk_tracer,slab_sysfs_init,param_sysfs_builtin_init,"
    "crypto_kdf108_init,blake2s_mod_init,init_encrypted",
)


class Plugin(NamedTuple):
    option: str
    """For QEMU's `-plugin`."""
    descriptors: tuple[int, ...]
    """Those that it names."""


def boot(
    board: BoardPlan,
    image: Image,
    show: Callable[[bytes], object],
    until: str | Sequence[str] | None = None,
    timeout: float | None = None,
    clock: Clock = "instructions",
    *,
    repeatable: bool = False,
    answer: Callable[[bytes], bytes | None] | None = None,
    stub: socket.socket | None = None,
    wires: Sequence[Wire] = (),
    plugin: Plugin | None = None,
    cards: Sequence[str] = (),
    options: Sequence[str] = (),
    has_shell: bool = False,
    forwards: Mapping[Forward, Destination] | None = None,
    stop: threading.Event | None = None,
) -> bool:
    """Returns True once the consoles have shown each text of `until`, and False at the timeout.

    `answer` gets the secure console's lines in place of `show`, and returns what to type on it.
    With `stub`, the machine starts halted, and speaks gdb's protocol on that socket.
    A wire takes the place of the secure console, adds a port for Linux, or is a network's cable.
    `cards` are more devices, as QEMU names them. With `has_shell`, it can raise ShellEndedError.
    Another thread can end the run with `stop`.
    """
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.PollSelector())  # epoll refuses a plain file
        near_ends, far_ends = zip(
            *(map(stack.enter_context, socket.socketpair()) for _ in range(2)), strict=True
        )

        def converse(lines: bytes) -> None:
            if not answer:
                show(lines)
            elif reply := answer(lines):
                near_ends[1].sendall(reply)

        awaited = [
            os.fsencode(text) for text in ([until] if isinstance(until, str) else until or ())
        ]
        keyboard = Keyboard(selector, near_ends[0])

        def show_and_hear(text: bytes) -> None:
            show(text)
            keyboard.hear(text)

        consoles = [
            Console(show_and_hear if has_shell else show, awaited),
            Console(converse, awaited),
        ]
        if has_shell:
            consoles[0].patience = _ECHO_PATIENCE
        for console, near in zip(consoles, near_ends, strict=True):
            selector.register(near, selectors.EVENT_READ, console)
            stack.callback(console.flush)
        wired = stack.enter_context(connected(wires, [each.network for each in board.nics]))
        secure_end = wired.get(board.secure_console or "", far_ends[1])
        uarts = [far_ends[0].fileno(), secure_end.fileno()]
        assert board.qemu
        folder, monitor = image.flash.parent, None
        if board.qemu.sd_slot is not None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ringmaster-")))
            monitor = [stack.enter_context(end) for end in socket.socketpair()]
        command = qemu_command(board, image, clock, repeatable, folder)
        if image.uses_vault:
            command += stack.enter_context(_flash_with_vault(board, image, repeatable))
        command += _serial_options(dict(zip(board.qemu.serial_ports, uarts, strict=True)))
        command += linux_port_options(wired)
        cables = {name: end.fileno() for name, end in wired.items()}
        command += nic_options(stack, board, cables, forwards or {})
        command += (word for card in cards for word in ("-device", card))
        command += options
        descriptors = [*uarts, *(end.fileno() for end in wired.values())]
        if stub:
            chardev = f"socket,id=gdb,fd={stub.fileno()}"
            command += ["-S", "-chardev", chardev, "-gdb", "chardev:gdb"]
            descriptors.append(stub.fileno())
        if monitor:
            command += ["-S", "-chardev", f"socket,id=qmp,fd={monitor[1].fileno()}"]
            command += ["-mon", "chardev=qmp,mode=control"]
            descriptors.append(monitor[1].fileno())
        if plugin:
            command += ["-plugin", plugin.option]
            descriptors += plugin.descriptors
        # In a session of its own, QEMU is ours to stop: Ctrl-C doesn't reach it.
        qemu = stack.enter_context(
            supervised(
                command,
                cwd=folder,
                pass_fds=descriptors,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        )
        # On this clock, every round wakes QEMU's main thread. That thread also serves the outside.
        if clock == "instructions" and not (wires or stub or has_shell or forwards):
            keep_to_one_cpu(qemu.pid)
        for far in filter(None, (*far_ends, *wired.values(), stub)):
            far.close()
        if monitor:
            monitor[1].close()
            imx8mp.power_cores_on(monitor[0], board.cores, stay_halted=bool(stub))
        return _watch(selector, consoles, awaited, qemu, timeout, stop or threading.Event())


def require_emulator(
    board: BoardPlan, otherwise: str = "`ringmaster build` makes its image"
) -> None:
    if not board.qemu:
        hint = f"its file has no `qemu` section; {otherwise}"
        raise UsageError(f"QEMU can't emulate {board.name}", hint)


def qemu_command(
    board: BoardPlan, image: Image, clock: Clock, repeatable: bool = False, folder: Path = Path()
) -> list[str]:
    """To be run in the image's folder, whose path QEMU's option syntax might not survive.

    For a machine that boots a card, it is to be run in `folder`, which must be empty.
    """
    assert board.qemu
    # When every core halts, QEMU's threads race to move the clock on, so Linux must never halt.
    timing = ["quiet", "nokaslr", *(["nohlt"] if repeatable else [])]
    if board.qemu.sd_slot is None:
        booting = _flash_options(board, image, timing)
    else:
        booting = imx8mp.options(board, image, [*timing, *image.kernel_args], folder)
    return [
        *(*image.inputs.qemu, "-nodefaults", "-no-user-config", "-no-reboot"),
        *("-display", "none", "-nic", "none", *(("-seed", "1") if repeatable else ())),
        *("-machine", board.qemu.machine, "-cpu", board.qemu.cpu, "-smp", str(board.qemu.cores)),
        # The host gives it only the RAM that it touches.
        *("-object", f"memory-backend-ram,id=ram,size={board.qemu.ram}B,reserve=off"),
        *("-machine", "memory-backend=ram", "-m", f"{board.qemu.ram}B"),
        *_clock_options(board.qemu, clock, repeatable),
        *booting,
        *board.qemu.options,
    ]


def _flash_options(board: BoardPlan, image: Image, timing: Sequence[str]) -> list[str]:
    root_arguments, root_options = _root_file_system(board, image)
    arguments = [f"console={board.linux_console}", *timing, root_arguments, *image.kernel_args]
    return [
        *(() if image.uses_vault else ("-bios", f"./{image.flash.name}")),
        # With firmware, -kernel loads nothing. It only lets -append reach the device tree.
        *("-kernel", image.kernel.name, "-append", " ".join(arguments)),
        *(() if image.is_kernel_in_flash else _loader(image.kernel, board.kernel_address)),
        *root_options,
    ]


@contextmanager
def _flash_with_vault(board: BoardPlan, image: Image, repeatable: bool) -> Iterator[list[str]]:
    """Unless the image has a vault to keep, this is a new device."""
    assert board.vault
    with tempfile.TemporaryDirectory(prefix="ringmaster-") as name:
        scratch = Path(name)
        if repeatable:
            (scratch / VAULT_FILE).write_bytes(vault_of_a_drill(board.vault.size))
        vault = image.kept_vault or kept_vault(scratch, board.vault)
        yield flash_options(image.flash, vault, board.vault, scratch)


def _root_file_system(board: BoardPlan, image: Image) -> tuple[str, list[str]]:
    """Linux's arguments, and QEMU's options."""
    if image.initramfs:
        address = board.initramfs_address
        argument = f"initrd={address:#x},{image.initramfs.stat().st_size}"
        return argument, _loader(image.initramfs, address)
    assert image.disk
    # What Linux writes is thrown away, so the file stays as it will be shipped.
    drive = f"if=none,id=disk,format=raw,snapshot=on,file=./{image.disk.name}"
    if image.kept_disk:
        drive = (
            f"if=none,id=disk,format=raw,file.filename={str(image.kept_disk).replace(',', ',,')}"
        )
    return "root=/dev/vda1 rootwait", ["-drive", drive, "-device", "virtio-blk-pci,drive=disk"]


def _loader(file: Path, address: int) -> list[str]:
    return ["-device", f"loader,force-raw=on,addr={address:#x},file={file.name}"]


def _clock_options(qemu: QemuPlan, clock: Clock, repeatable: bool) -> list[str]:
    if clock == "host":
        return []
    # Otherwise it is the host's, or a certificate made today would not be valid yet.
    date = "2025-01-01" if repeatable else "utc"
    return [
        # 8 ns an instruction, so that timing doesn't depend on the host's load.
        *("-icount", "shift=3,sleep=off", "-rtc", f"clock=vm,base={date}"),
        # The cores take turns on that one clock, sharing out the time to QEMU's next timer, so one
        # could stall another for milliseconds. This filter is here only for its periodic timer,
        # and its hub leads nowhere.
        *("-netdev", "hubport,id=unplugged,hubid=0"),
        *("-object", f"filter-buffer,id=pace,netdev=unplugged,interval={qemu.round // 1000}"),
    ]


def _serial_options(descriptors: Mapping[int, int]) -> list[str]:
    """By the machine's number for each port."""
    options = []
    for port in range(max(descriptors) + 1):
        if number := descriptors.get(port):
            options += ["-chardev", f"socket,id=c{number},fd={number}"]
        options += ["-serial", f"chardev:c{number}" if number else "null"]
    return options


def _watch(
    selector: selectors.BaseSelector,
    consoles: list[Console],
    awaited: list[bytes],
    qemu: subprocess.Popen[bytes],
    timeout: float | None,
    stop: threading.Event,
) -> bool:
    started = time.monotonic()
    while not are_finished(consoles, awaited) and not stop.is_set():
        if timeout is not None and time.monotonic() - started >= timeout:
            break
        for key, _ in selector.select(0.05):
            if isinstance(key.data, Keyboard):
                key.data.pass_on()
            elif data := os.read(key.fd, 65536):
                key.data.receive(data)
            else:
                selector.unregister(key.fileobj)
        for console in consoles:
            console.flush(console.patience)
        is_open = any(isinstance(each.data, Console) for each in selector.get_map().values())
        if not is_open and not have_shown(consoles, awaited):
            raise _why_it_stopped(qemu)
    return have_shown(consoles, awaited)


def _why_it_stopped(qemu: subprocess.Popen[bytes]) -> RingmasterError:
    complaint = qemu.communicate()[1].decode(errors="replace").strip()
    if qemu.returncode == 0:
        return RingmasterError("the machine has powered off or reset")
    return RingmasterError(f"QEMU failed with status {qemu.returncode}: {complaint}")
