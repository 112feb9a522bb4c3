"""The UART drivers, run on the host against the registers of QEMU's models. No core runs."""

import re
import socket
import subprocess
from contextlib import ExitStack
from typing import NamedTuple

import pytest

from c.test_host import COMPILE
from emulator_turns import turn
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.backends.quick_image.packages import QEMU, QEMU_LIBRARIES
from ringmaster.base.host import cache_folder, supervised
from support import ROOT, eventually

TRACES = ("gic_set_irq", "gicv3_dist_set_irq", "serial_update_parameters", "cadence_uart_baudrate")
SEVEN_BITS_EVEN = 0x26


class Model(NamedTuple):
    machine: str
    base: int
    clock: int
    interrupt: int
    options: tuple[str, ...] = ("-serial", "chardev:wire")
    set_up: tuple[str, ...] = ()


ALLWINNER = Model("orangepi-pc", 0x01C28000, 1843200, 32)
CARD = 0x4010000000 + (1 << 15)
MODELS = {
    "ns16550": Model(
        "virt",
        0x3EFF1000,
        1843200,
        36,
        ("-device", "pci-serial,addr=1,chardev=wire"),
        (f"writel {CARD + 0x10:#x} 0x1001", f"writew {CARD + 4:#x} 1"),
    ),
    "ns16550-32": ALLWINNER,
    "ns16550-spaced": ALLWINNER,
    "imx-uart": Model(
        "imx8mp-evk",
        0x30860000,
        24000000,
        58,
        ("-m", "16M", "-serial", "chardev:wire"),
    ),
    "cadence-uart": Model("xilinx-zynq-a9", 0xE0000000, 13756613, 59),
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("uart") / "uart_host"
    drivers = (f"secure-os/drivers/{name}.c" for name in ("ns16550", "imx_uart", "cadence_uart"))
    sources = ["-iquote", "tests/c/fuzz/fake", "tests/c/uart_host.c", *drivers]
    subprocess.run([*COMPILE, *sources, "-o", path], cwd=ROOT, check=True)
    return path


@pytest.fixture(scope="module")
def qemu(tmp_path_factory):
    lock = tmp_path_factory.mktemp("inputs") / "system.lock"
    return obtain_inputs(cache_folder(), lock, [QEMU, QEMU_LIBRARIES]).qemu


@pytest.mark.parametrize("driver", MODELS)
def test_a_driver_sends_receives_and_interrupts(program, qemu, tmp_path, driver):
    model, log = MODELS[driver], tmp_path / "log"
    with turn(), ExitStack() as stack:
        (wire, far_wire), (bus, far_bus) = (
            map(stack.enter_context, socket.socketpair()) for _ in range(2)
        )
        command = [
            *qemu,
            *("-nodefaults", "-no-user-config", "-display", "none", "-nic", "none", "-S"),
            *("-machine", model.machine, "-chardev", f"socket,id=wire,fd={far_wire.fileno()}"),
            *("-chardev", f"socket,id=bus,fd={far_bus.fileno()}", *model.options),
            *("-object", "qtest,id=test,chardev=bus,log=none"),
            *("-D", log, *(word for each in TRACES for word in ("-trace", each))),
        ]
        stack.enter_context(supervised(command, pass_fds=[far_wire.fileno(), far_bus.fileno()]))
        far_bus.close()
        wire.settimeout(20)

        def on_the_bus(request):
            bus.sendall(f"{request}\n".encode())
            return bus.recv(80).split()[-1]

        def is_interrupting():
            levels = re.findall(
                rf"(?:irq|interrupt) {model.interrupt} level\D+(\d)", log.read_text()
            )
            return levels[-1:] == ["1"]

        for request in model.set_up:
            on_the_bus(request)
        arguments = map(str, (program, bus.fileno(), driver, model.base, model.clock))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        host = stack.enter_context(subprocess.Popen(arguments, pass_fds=[bus.fileno()], **pipes))

        def told(line):
            print(line, file=host.stdin, flush=True)
            return host.stdout.readline().rstrip("\n")

        assert (told("?"), is_interrupting()) == ("0 0 0", False)
        assert told("wfrom the driver") == "15"
        assert wire.makefile("rb").read(15) == b"from the driver"
        wire.sendall(b"x")
        assert eventually(is_interrupting)
        assert (told("?"), told("r"), told("?")) == ("1 0 0", "x", "0 0 0")
        assert not is_interrupting()

        wire.sendall(b"more than one FIFO of text, in order, and whole")
        heard = []
        assert eventually(lambda: heard.append(told("r")) or "".join(heard).endswith("whole"))
        assert "".join(heard) == "more than one FIFO of text, in order, and whole"
        assert (told(f"l9600 {SEVEN_BITS_EVEN}"), told("l100000000 0"), told("?")) == (
            *("1", "0", "0 0 0"),
        )
        if driver == "imx-uart":  # its model has no speed
            divisor, control = (on_the_bus(f"readl {model.base + at:#x}") for at in (0xA8, 0x84))
            assert (int(divisor, 16), int(control, 16)) == (24000000 // 9600 - 1, 0x4107)
    if driver != "imx-uart":
        assert int(re.findall(r"baudrate[ =](\d+)", log.read_text())[-1]) == pytest.approx(
            9600, 0.01
        )
