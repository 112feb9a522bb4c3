"""The Raspberry Pi 4's SD card: how it is laid out, and how it boots in QEMU's model."""

import json
import re
import socket
import struct
import subprocess

import pytest

from raspberry_pi import MODELLED_BOARD, operated, switched_on, unpacked
from ringmaster import compiler
from ringmaster.backends.quick_image.workspace import workspace_path
from ringmaster.base.host import cache_folder
from ringmaster.tools.drill.scenarios import SCENARIOS
from ringmaster.tools.qemu.machine import QUICK_BOOT
from support import EXAMPLES, HELLO, enclave, eventually, program, ringmaster, write_system

MIB = 1 << 20
SECURE_RAM, CLOCK_DIVISOR = 0x80000, 0xFE1010F4
HIDDEN = {
    "firmware": 0,
    "secure": SECURE_RAM,
    "gpu-ram": 0x3B400000,
    # The model has 2GiB. On the chip, this might lead back to the first.
    "missing-ram": 0x80000000,
    "uart0": 0xFE201018,
    "gpio": 0xFE200000,
    "i2c0": 0xFE205000,
    "dma": 0xFE007000,
    "counter": 0xFF800008,
}
KEPT = ["gpu-firmware", "mailbox", "sd-card"]
DISABLED = ["dma", "wifi", "ethernet", "pcie", "usb-c", "camera", "display", "v3d"]
SCRIPT = f"""#!/bin/sh
tell() {{ echo "<2>$*" >/dev/kmsg; }}
try() {{
    for core in 1 2 4 8; do
        taskset $core devmem "$1" 32 >/dev/null 2>&1
        printf ' %s' $?
    done
}}
echo on >/proc/sys/kernel/printk_devkmsg
tell "cores: $(nproc)"
{"".join(f'tell "{name}:$(try {address})"; ' for name, address in HIDDEN.items())}
before=$(devmem {CLOCK_DIVISOR})
devmem {CLOCK_DIVISOR} 32 0x5a123000
tell "clock: $? $((before - $(devmem {CLOCK_DIVISOR})))"
for node in serial@7e201000 serial@7e215040 gpio@7e200000 i2c@7e205000 i2c@7e804000 mmc@7e300000 \\
    dma-controller@7e007000 cprman@7e101000 mailbox@7e00b880 interrupt-controller@40000000; do
    tell "$node is $(cat "/proc/device-tree/soc/$node/status" 2>/dev/null)."
done
tell "$(grep 'System RAM' /proc/iomem | xargs)"
until [ -s /tmp/said ]; do sleep 0.1; done
tell "$(head -n 1 /tmp/said)"
tell finished
"""
SLOWER_THAN_HARDWARE = "--timeout=1800s"
MODELS = ("-device", "tmp105,bus=i2c-bus.1,address=0x48", "-device", "w25q64,bus=spi")


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pi")
    (folder / "board.yaml").write_text(MODELLED_BOARD)
    (folder / "script").write_text(SCRIPT)
    (folder / "script").chmod(0o755)
    talks = {"shared_memory": "16KiB", "args": ["Hello", "from", "core", "3"], "core": 3}
    enclaves = {
        "header": enclave(program("header"), devices=["uart0", "gpio", "spi0", "i2c1"]),
        "hello": enclave(EXAMPLES / "enclaves/hello", proxy={"stdout": "/tmp/said"}, **talks),
    }
    enclaves["hello"]["proxy"]["write"] = ["/tmp"]
    linux = {"accept_risk": KEPT, "disable": [*DISABLED, "clocks", "watchdog", "avs"]}
    linux["kernel_args"] = ["iomem=relaxed"]
    linux["files"] = {"/etc/init.d/z-script": "script"}
    description = write_system(folder, enclaves, board="board.yaml", linux=linux)
    result = ringmaster("build", description, "-o", folder / "out")
    assert result.returncode == 0, result.stderr
    return folder / "out"


def asked(monitor, commands):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(str(monitor))
        link.sendall(commands.encode())
        return link.makefile("rb").read()


@pytest.fixture(scope="module")
def consoles(output):
    secure, linux = (output.with_name(name) for name in ("secure.txt", "linux.txt"))
    linux.touch()
    card, ports = output / "image/sdcard.img", (f"file:{secure}", f"file:{linux}")
    monitor = output.with_name("monitor")
    options = (*MODELS, "-monitor", f"unix:{monitor},server=on,wait=off")
    with switched_on(card, output.with_name("ram"), *ports, *options, kernel_args=QUICK_BOOT):
        has_ended = eventually(lambda: b"finished" in linux.read_bytes(), 180)
        functions = asked(monitor, f"xp /2wx {HIDDEN['gpio']:#x}\nquit\n")
    text = (secure.read_bytes() + linux.read_bytes() + functions).decode(errors="replace")
    text = text.replace("\r", "")
    assert has_ended, text
    return text


def test_the_card_has_one_sound_fat32_partition(output, tmp_path):
    card = (output / "image/sdcard.img").read_bytes()
    active, kind, start, sectors = struct.unpack_from("<B3xB3xII", card, 446)

    assert (active, kind, start * 512, card[462:512]) == (0x80, 0x0C, MIB, bytes(48) + b"\x55\xaa")
    assert (start + sectors) * 512 == len(card)
    (tmp_path / "partition").write_bytes(card[MIB:])
    subprocess.run(["/sbin/fsck.fat", "-n", tmp_path / "partition"], check=True)


def test_it_has_every_file_that_its_configuration_names(output, tmp_path):
    config = unpacked(output / "image/sdcard.img", tmp_path)

    named = {config[key].split()[0] for key in ("armstub", "kernel", "device_tree", "initramfs")}
    others = {"start4.elf", "fixup4.dat", "config.txt", "cmdline.txt"}
    assert {path.name for path in tmp_path.iterdir()} == named | others
    for name in ("armstub.bin", "Image", "initramfs.cpio"):
        assert (tmp_path / name).read_bytes() == (output / "image" / name).read_bytes()
    assert re.findall(r"gpio=(.*)", (tmp_path / "config.txt").read_text()) == [
        "7,8,9,10,11=a0,pu",
        "2,3=a0,pu",
    ]


def test_the_stub_has_the_secure_os_at_its_address_and_ends_before_linuxs_ram(output):
    stub = (output / "image/armstub.bin").read_bytes()

    magic, base, _, end, *_, linux = struct.unpack_from("<8s9Q", stub, SECURE_RAM)

    assert (magic, base) == (b"stage2\0\0", SECURE_RAM)
    assert len(stub) == end < linux


def test_the_records_name_the_gpus_firmware(output):
    bill = json.loads((output / "image/sbom.cdx.json").read_text())

    needs = {each["ref"]: each["dependsOn"] for each in bill["dependencies"]}
    assert needs["part:raspi-firmware/start4.elf"] == ["raspi-firmware"]
    assert needs.keys() == {"system", *(each["bom-ref"] for each in bill["components"])}


@pytest.mark.campaign
def test_another_build_has_the_same_bytes(output, tmp_path):
    assert ringmaster("build", output.with_name("system.yaml"), "-o", tmp_path).returncode == 0

    assert len({(each / "image/sdcard.img").read_bytes() for each in (output, tmp_path)}) == 1


def test_linux_boots_on_four_cores_and_serves_an_enclave(consoles):
    assert "cores: 4" in consoles
    assert "Hello from core 3" in consoles
    assert re.findall(r"(\S+) : System RAM", consoles) == ["04000000-3b3fffff", "40000000-7fffffff"]


def test_the_secure_os_gives_the_pins_their_functions(consoles):
    """The stand-in for the GPU's firmware sets none."""
    low, high = (int(w, 16) for w in re.search(r"fe200000: (\w+) (\w+)", consoles).groups())
    functions = [(high << 30 | low) >> 3 * pin & 7 for pin in range(20)]

    # I2C, SPI's two selects as outputs, its other pins, and Linux's console.
    assert [functions[pin] for pin in (2, 3, 7, 8, 9, 10, 11, 14, 15)] == [
        4,
        4,
        1,
        1,
        4,
        4,
        4,
        2,
        2,
    ]


@pytest.mark.parametrize("offset", [8, 0x5000])
def test_a_secure_os_that_the_gpu_has_damaged_is_named_and_not_started(output, tmp_path, offset):
    card = bytearray((output / "image/sdcard.img").read_bytes())
    card[card.index(b"stage2\0\0" + SECURE_RAM.to_bytes(8, "little")) + offset] ^= 0x10
    (tmp_path / "card").write_bytes(card)
    (said := tmp_path / "said").touch()

    with switched_on(tmp_path / "card", tmp_path / "ram", f"file:{said}", "null"):
        assert eventually(lambda: b"The secure OS is damaged" in said.read_bytes()), (
            said.read_text()
        )


def test_qemus_firmware_has_the_same_errata_and_workarounds(output, lab):
    def flags(folder):
        log = (workspace_path(cache_folder(), folder) / "tf-a/build.log").read_text()
        return set(re.findall(r"-D((?:ERRATA|WORKAROUND)_\w+)=1", log))

    assert ringmaster("build", HELLO, "-o", lab.output, "--lock", lab.lock).returncode == 0

    assert flags(output) == flags(lab.output) >= {"ERRATA_A72_859971", "ERRATA_A72_1319367"}


@pytest.mark.parametrize("name", HIDDEN)
def test_linux_gets_a_bus_error_on_every_core(consoles, name):
    assert f"] {name}: 135 135 135 135\n" in consoles


def test_linux_reads_the_disabled_clocks_and_cannot_set_them(consoles):
    assert "clock: 0 0\n" in consoles


def test_linuxs_tree_loses_what_is_owned_disabled_or_unlisted(consoles):
    statuses = dict(re.findall(r"\] (\S+) is (\w*)\.", consoles))

    assert {node for node, status in statuses.items() if status != "disabled"} == {
        *("serial@7e215040", "cprman@7e101000", "mailbox@7e00b880")
    }
    assert len(statuses) == 10


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("some-pins", 1 << 27),
        # Not those of I2C, SPI or Linux's console, nor any that is not on the header.
        ("all-pins", sum(1 << pin for pin in {*range(28)} - {2, 3, 7, 8, 9, 10, 11, 14, 15})),
        ("flash", 0xEF4017),
        ("set-limit", 0),
        ("limit", 0x1230),
        ("nobody", 2),
        ("random", 1),
    ],
)
def test_the_drivers_work_with_qemus_models(consoles, name, value):
    assert f"\n{name}: value={value}\n" in f"\n{consoles}"


@pytest.mark.campaign
def test_the_pendulum_is_drilled_through_serial_ports(output, consoles):
    """This comes last, since it builds in the same folder."""
    description = output.with_name("pendulum.yaml")
    included = {"include": [str(EXAMPLES / "systems/pendulum.yaml")]}
    changes = {"board": "board.yaml"}
    description.write_text(json.dumps(included | {"variants": {"pi4": changes}}))
    options = (
        "--serial",
        "SECURE",
        "--linux-serial",
        "LINUX",
        "--format=json",
        SLOWER_THAN_HARDWARE,
    )

    result = operated(output.parent, "drill", description, "--variant=pi4", "-o", output, *options)

    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"], report["emulated"]) == (0, True, False), result
    assert len(report["scenarios"]) == len([each for each in SCENARIOS if not each.needs])
    assert f"scenario {report['scenarios'][-1]['name']}" in result.stderr
    for scenario in report["scenarios"][1:]:
        assert scenario["attacks"] > 0
        assert scenario["enclaves"]["balance"]["jobs"] > 0


@pytest.mark.campaign
def test_calibrating_through_a_serial_port_with_a_short_soak_keeps_the_warning(tmp_path):
    (tmp_path / "board.yaml").write_text(MODELLED_BOARD)
    linux = {"accept_risk": [*KEPT, *DISABLED, "clocks", "pins", "watchdog", "pmic", "avs"]}
    description = write_system(tmp_path, {"a": enclave()}, board="board.yaml", linux=linux)

    options = ("--serial", "SECURE", "--write", "--soak=1s", SLOWER_THAN_HARDWARE)

    result = operated(tmp_path, "calibrate", "board.yaml", *options)

    print(result.stdout)
    assert (result.returncode, result.stderr.count("to an SD card")) == (0, 2), result
    assert [each.rule for each in compiler.check(description).diagnostics] == [
        "overheads-estimated"
    ]
    assert 20_000 < compiler.check(description).analysis.board.overheads.switch < 80_000
