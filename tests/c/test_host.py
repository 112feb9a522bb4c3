"""The portable C code, on the host under AddressSanitizer and UBSan."""

import re
import subprocess

import pytest

from ringmaster.base.limits import c_constant
from support import ROOT

COMPILE = [
    *("gcc", "-std=gnu11", "-g", "-O1", "-Wall", "-Wextra", "-Werror"),
    *("-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
    *("-Iabi", "-Isecure-os", "-Isdk/include"),
]
RING = [
    f"sdk/lib/{name}.c" for name in ("fault_flush", "io", "print", "requests", "ring", "shared")
]
LIBC = [
    "snprintf",
    "vsnprintf",
    "memcpy",
    "memmove",
    "memset",
    "memcmp",
    "strlen",
    "strcmp",
    "strncmp",
]


def build_and_run(folder, *arguments):
    subprocess.run([*COMPILE, *arguments, "-o", folder / "test"], cwd=ROOT, check=True)
    result = subprocess.run([folder / "test"], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("unit", ["sched", "shared", "elf"])
def test_kernel_core(tmp_path, unit):
    build_and_run(tmp_path, f"tests/c/{unit}_test.c", f"secure-os/portable/{unit}.c")


def test_the_exceptions_that_linux_gets_back(tmp_path):
    build_and_run(tmp_path, "tests/c/injection_test.c")


def test_channels(tmp_path):
    build_and_run(tmp_path, "tests/c/channels_test.c", "secure-os/features/channels.c", "-pthread")


def test_a_queue_beside_a_hostile_enclave(tmp_path):
    build_and_run(tmp_path, "tests/c/queue_test.c", "sdk/lib/queue.c")


def test_calls_from_a_hostile_mailbox(tmp_path):
    build_and_run(tmp_path, "tests/c/tee_test.c", "sdk/lib/tee.c")


def test_the_raspberry_pis_drivers(tmp_path):
    names = ("pl011", "bcm2711_gpio", "bcm2835_spi", "bcm2835_i2c")
    drivers = (f"secure-os/drivers/{name}.c" for name in names)
    build_and_run(tmp_path, "-iquote", "tests/c/fuzz/fake", "tests/c/drivers_test.c", *drivers)


def test_damaged_bytes_and_the_lpuart(tmp_path):
    drivers = (f"secure-os/drivers/{name}.c" for name in ("ns16550", "imx_uart", "lpuart"))
    build_and_run(tmp_path, "-iquote", "tests/c/fuzz/fake", "tests/c/uarts_test.c", *drivers)


def test_a_uart_whose_sender_never_waits(tmp_path):
    units = ("drivers/pl011", "features/receivers", "kernel/devices", "portable/sched")
    sources = (f"secure-os/{unit}.c" for unit in units)
    fakes = ("-iquote", "tests/c/fuzz/fake", "-DWITH_RECEIVERS=1")
    build_and_run(tmp_path, *fakes, "tests/c/receivers_test.c", *sources)


def test_libringmaster_against_a_hostile_linux(tmp_path):
    build_and_run(tmp_path, "tests/c/ring_test.c", "tests/c/fake_linux.c", *RING)


def test_the_proxys_last_writes(tmp_path):
    sources = ("tests/c/last_writes_test.c", "normal-world/proxy/last_writes.c")
    build_and_run(tmp_path, "-D_GNU_SOURCE", *sources)


def test_the_c_library_agrees_with_the_hosts(tmp_path):
    renamed = ["-ffreestanding", "-Isdk/libc/include", *(f"-D{name}=our_{name}" for name in LIBC)]
    objects = [tmp_path / "format.o", tmp_path / "string.o"]
    for path in objects:
        source = f"sdk/libc/{path.stem}.c"
        subprocess.run([*COMPILE, *renamed, "-c", source, "-o", path], cwd=ROOT, check=True)

    build_and_run(tmp_path, "tests/c/libc_test.c", *objects, "-lm")


def test_the_limits_that_the_composer_reads_are_the_compilers(tmp_path):
    calls = "".join(path.read_text() for path in (ROOT / "composer").rglob("*.py"))
    limits = re.findall(r'\b(abi|c)_constant\("([^"]+\.h)", "(\w+)"\)', calls)
    for kind, header, name in limits:
        header = f"abi/ringmaster/abi/{header}" if kind == "abi" else header
        defined = re.search(rf"(?m)^#define {name} .*", (ROOT / header).read_text())[0]
        with (tmp_path / "limits.c").open("a") as source:
            print(
                defined,
                f'_Static_assert({name} == {c_constant(header, name)}, "");',
                sep="\n",
                file=source,
            )

    assert len(limits) > 10
    subprocess.run(["gcc", "-fsyntax-only", tmp_path / "limits.c"], check=True)
