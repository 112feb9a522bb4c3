"""A drill on a board, which a pseudo-terminal stands for. tests/boot has one that really boots."""

import functools
import os
from pathlib import Path

import pytest

from ringmaster import compiler
from ringmaster.backends.quick_image.image import Image
from ringmaster.backends.quick_image.inputs import Inputs
from ringmaster.compiler import make_plan
from ringmaster.tools.drill import measure as measuring
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import stamp_of, write_script
from ringmaster.tools.drill.serial_link import opened
from support import EXAMPLES, ringmaster

PENDULUM = EXAMPLES / "systems/pendulum.yaml"
FIGURES = ["scenario 0 0 0", "enclave 0 0 300 0 0 108000 0"]
FIGURES += ["scenario 1 77 0", "enclave 1 0 25 0 0 54000 0"]


def said(*lines):
    return "".join(f"[secure] {line}\r\n" for line in lines)


def ending():
    total = functools.reduce(lambda sum, byte: sum * 31 + byte, "".join(FIGURES).encode(), 0)
    lines = ["is over", *FIGURES, f"checksum {total % 2**32}", "end 1"]
    return said(*(f"drill {line}" for line in lines), "the secure OS has halted")


@pytest.fixture
def drilled(monkeypatch, tmp_path):
    image = Image(*[tmp_path / "armstub.bin"] * 3, Inputs({}), tmp_path, card=Path("sdcard.img"))
    monkeypatch.setattr(measuring, "build_drill_image", lambda *_: image)
    plan = make_plan(compiler.check(PENDULUM, "pi4"))
    script = write_script(plan, chosen(plan, ["load"]), None)

    def run(console, timeout=30):
        """`console` is sent once the card has been asked for. `START` greets for this image."""
        board, port = os.openpty()
        told = []

        def tell(message):
            told.append(message)
            greeting = said(f"drill image {stamp_of(plan, script)}")
            if len(told) == 1:
                os.write(board, console.replace("START", greeting).encode("latin-1"))

        def announce(_):
            if console.endswith("UNPLUG"):
                os.close(board)

        with opened(plan.board.console_rates, os.ttyname(port), None, tell) as link:
            arguments = {"timeout": timeout, "link": link, "announce": announce}
            measured = measuring.measure(plan, script, tmp_path, tmp_path, **arguments)
        return judge(plan, script, measured), told

    return run


def test_figures_are_read_through_the_noise_of_a_boot(drilled):
    stale = said("drill image 0123456789abcdef") + ending().replace("108000", "999999")

    result, told = drilled(f"\xff\x00NOTICE: BL31\r\n{stale}\xfeSTART\x1b[2J{ending()}")

    assert (result.ok, result.is_emulated) == (True, False)
    assert [o.played.enclaves["balance"].worst_response for o in result.outcomes] == [
        *(2_000_000, 1_000_000)
    ]
    assert told[0].startswith("write sdcard.img to an SD card")
    assert told[1:] == ["the board has started another drill's image; still waiting"]
    assert any("--linux-serial" in note for note in result.notes)


@pytest.mark.parametrize(
    ("console", "failure"),
    [
        (ending().replace("108000", "10800"), "damaged on the serial line"),
        (ending().replace(said(f"drill {FIGURES[3]}"), ""), "damaged on the serial line"),
        (ending().replace("end 1", "ed 0"), "damaged on the serial line"),
        ("START", "the machine has powered off or reset"),
        (said("core 2 does not start", "the secure OS has halted"), "core 2 does not start"),
        ("UNPLUG", "has been unplugged"),
    ],
    ids=["digit", "line", "end", "reset", "panic", "unplugged"],
)
def test_what_goes_wrong_on_the_way_is_no_pass(drilled, console, failure):
    result, _ = drilled(f"START{console}")

    assert not result.ok
    assert failure in result.outcomes[0].failures[0]


def test_a_board_that_falls_silent_is_no_pass(drilled):
    result, _ = drilled("START", timeout=0.05)

    assert "no figures came" in result.outcomes[0].failures[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["drill", PENDULUM, "--variant=pi4"], "give its console with --serial"),
        (["drill", PENDULUM, "--variant=pi4", "--serial=nowhere"], "cannot use `nowhere`"),
        (["drill", PENDULUM, "--variant=pi4", "--serial", PENDULUM], "as a serial port"),
        (["drill", PENDULUM, "--linux-serial=nowhere"], "needs --serial"),
        (["calibrate", "raspberrypi4"], "give its console with --serial"),
        (["calibrate", "raspberrypi4", "--write"], "board show raspberrypi4"),
    ],
)
def test_wrong_usage_is_told_before_anything_is_built(tmp_path, arguments, message):
    result = ringmaster(*arguments, cwd=tmp_path)

    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert not list(tmp_path.iterdir())
