"""Systems and drills for the tests of `report` and `map`."""

import json

import yaml

from ringmaster import compiler
from ringmaster.compiler import make_plan
from ringmaster.tools.drill.formats import as_json
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.measure import Figures, Measurements, Played
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script
from support import ROOT, enclave, write_system


def family(folder, **settings):
    """One of each kind of link."""
    proxy = {"read": ["/opt/maps"], "connect": ["tcp/443"], "directory": "/var/lib/pilot"}
    enclaves = {
        "pilot": enclave(
            budget="3ms",
            memory="512KiB",
            shared_memory="64KiB",
            devices=["uart1"],
            interrupts=["uart1"],
            proxy=proxy,
        ),
        "camera": enclave(parent="pilot", period=None, budget="500us", devices=["gpio1"]),
        "mapper": enclave(parent="pilot", period=None, budget="500us", shared_memory="16KiB"),
        "fast": enclave(period="2ms", budget="200us", deadline="1ms"),
        "logger": enclave(
            core=1,
            period="50ms",
            budget="8ms",
            shared_memory="32KiB",
            proxy={"user": "root", "write": ["/"], "listen": ["udp/any"]},
        ),
    }
    linux = {"reserve": [{"core": 1, "period": "5ms", "budget": "1ms"}]}
    return write_system(folder, enclaves, linux=linux, **settings)


def crowd(folder, count=100, **settings):
    enclaves = {}
    for number in range(count):
        name = f"sensor-{number}" if number % 25 else f"{number}-".ljust(48, "w")
        enclaves[name] = enclave(
            core=number % 2,
            period=f"{100 + 13 * number}ms",
            budget=f"{200 + 37 * number}us",
            shared_memory="16KiB" if number % 3 else None,
            proxy={"listen": [f"tcp/{8000 + number}"]} if number % 12 == 1 else None,
        )
    return write_system(folder, enclaves, **settings)


def write_board(folder, change):
    board = yaml.safe_load((ROOT / "boards/qemu-virt.yaml").read_text())
    change(board)
    (folder / "board.yaml").write_text(yaml.safe_dump(board))
    return "board.yaml"


def drill_of(description, variant="base", under_load=lambda bound: bound * 3 // 4):
    """What `drill` prints, had each enclave taken half its bound in the boot, and then more."""
    plan = make_plan(compiler.despite_timing(compiler.check(description, variant)))
    bounds = {each.name: plan.cores[each.core][each.task].bound or 10 for each in plan.enclaves}
    played = [
        Played(tried, enclaves={name: Figures(5, 0, 0, took(b)) for name, b in bounds.items()})
        for tried, took in ((0, lambda bound: bound // 2), (7, under_load))
    ]
    drilled = judge(plan, write_script(plan, chosen(plan, ["load"]), None), Measurements(played))
    return json.loads(as_json(drilled))


def write_drill(folder, drill):
    (folder / "drill.json").write_text(json.dumps(drill, indent=2))
    return folder / "drill.json"
