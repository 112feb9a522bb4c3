"""Seeded systems that `check` barely accepts, on each of two cores."""

import copy
import random

from random_features import FEATURES, LEAST_BUDGET, PROGRAMS, UNDER_STAGE2, Draft
from ringmaster import compiler
from ringmaster.checks.registry import Level
from support import changed_board, enclave, write_makers_keys, write_system

TICK = 16
SEEDS = range(300)
PLAIN_SEEDS = 56
BOARDS = ["qemu-virt", "qemu-virt-gicv2"]
# The shortest period, and the longest as a multiple of that.
PACES = {"slow": (30_000_000, 5), "brisk": (1_000_000, 20), "dense": (800_000, 2)}

# As on hardware: a line with a speed, and no UART to spare for the secure OS.
STAGE2_CHANGES = {
    "secure_console": None,
    "devices.uart1.clock": "24MHz",
    "devices.uart1.bit_rate": 115200,
}


def is_mixed(seed):
    return seed >= PLAIN_SEEDS


def pace_of(seed):
    """Short periods try the overheads hardest."""
    return "brisk" if is_mixed(seed) or seed // 4 % 2 else "slow"


def has_stage2(seed):
    return is_mixed(seed) and seed % 7 == 0


def _settings_of(seed, folder):
    settings = {"scheduler": ["fp", "edf"][seed % 2], "board": BOARDS[seed // 2 % 2], "linux": {}}
    if has_stage2(seed):
        board = changed_board(folder, "qemu-virt-stage2", STAGE2_CHANGES)
        settings |= {"board": board, "linux": {"disable": ["fw-cfg", "virtio"]}}
    if is_mixed(seed) and seed % 77 == 0:
        # Without a reserve, its five boots would take many minutes.
        reserves = [{"core": core, "period": "1ms", "budget": "400us"} for core in (0, 1)]
        settings["linux"] |= {"on_failure": "restart", "reserve": reserves}
    return settings


def _let_linux_boot_first(draft, enclaves):
    """Under load its boot would take most of the campaign's time. Then both sides begin at once."""
    hundredths = 210 + 10 * sum("shared_memory" in each for each in enclaves.values())
    hundredths += 30 * bool(draft.awaited)
    for each in enclaves.values():
        each["env"] = {"BEGIN_MS": f"{10 * hundredths}"}
    return f"[ $(cut -d' ' -f1 /proc/uptime | tr -d .) -ge {hundredths} ]"


def write_draft(draft, budgets, folder):
    keys = {name: each | {"budget": f"{budgets[name]}ns"} for name, each in draft.entities.items()}
    enclaves = {name: enclave(**keys[name]) for name in keys if name.startswith("e")}
    enclaves |= copy.deepcopy(draft.children)
    linux = dict(draft.settings["linux"])
    linux["reserve"] = [*linux.get("reserve", ()), *(keys[n] for n in keys if n not in enclaves)]
    conditions = [f"[ -s /run/{name}.log ]" for name in draft.awaited]
    conditions += [_let_linux_boot_first(draft, enclaves)] if draft.waits_for_linux else []
    for file in linux.get("files", {}).values():
        (folder / file).touch()
    if conditions:
        (folder / "wait").write_text(f"#!/bin/sh\nuntil {' && '.join(conditions)}; do :; done\n")
        (folder / "wait").chmod(0o755)
        linux["files"] = linux.get("files", {}) | {"/etc/init.d/wait": "wait"}
    return write_system(folder, enclaves, **draft.settings | {"linux": linux})


def _fits(draft, budgets, folder):
    return compiler.check(write_draft(draft, budgets, folder), level=Level.RESOURCES).ok


def _with_a_feature(draft, draw, name, palette, folder):
    """The first that `check` takes: some need a long period, a free device or a peer."""
    for feature in draw.sample(palette, len(palette)):
        tried = copy.deepcopy(draft)
        keys = tried.entities[name]
        keys |= {"source": str(PROGRAMS / "mixed"), "args": [feature.__name__]}
        feature(tried, draw, name, keys)
        tried.least[name] = max(LEAST_BUDGET, tried.least[name])
        tried.features[name] = feature.__name__
        if _fits(tried, tried.least, folder):
            return tried
    return draft


def draft_of(seed, folder, pace=None):
    draft = Draft(_settings_of(seed, folder), seed % 25 != 0, has_stage2(seed))
    draw = random.Random(seed)
    shortest, spread = PACES[pace or pace_of(seed)]
    for core in (0, 1):
        for index in range(5 if pace == "dense" else draw.randint(1, 5)):
            period = int(shortest * spread ** draw.random()) // TICK * TICK
            deadline = int(period * draw.uniform(0.4, 0.95)) // TICK * TICK
            keys = {"core": core, "period": f"{period}ns", "deadline": f"{deadline}ns"}
            if not (is_reserve := index > 0 and draw.random() < 0.2):
                keys |= {"source": str(PROGRAMS / "mixed"), "args": ["spins"]}
            if not is_reserve and draw.random() < 0.5:
                keys |= {"args": ["greedy"]}
                keys |= {"shared_memory": "16KiB"} if draw.random() < 0.5 else {}
            name = f"{'reserve' if is_reserve else 'e'}{core}{index}"
            draft.entities[name], draft.least[name] = keys, LEAST_BUDGET
            draft.weights[name] = deadline * draw.uniform(0.2, 1)
    if is_mixed(seed):
        write_makers_keys(folder)
        palette = [*draw.sample(FEATURES, 5), *UNDER_STAGE2 * draft.has_stage2]
        for name in [each for each in draft.entities if each.startswith("e")]:
            draft = _with_a_feature(draft, draw, name, palette, folder)
    return draft


def _largest(is_accepted, low, high):
    assert is_accepted(low)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if is_accepted(middle) else (low, middle)
    return low


def barely_accepted(draft, folder):
    """Returns the description, and for each core an enclave that can't have one more tick."""
    budgets = dict(draft.least)

    def fits(changes):
        return _fits(draft, budgets | changes, folder)

    def scaled(core, thousandths):
        return {
            name: max(draft.least[name], int(weight * thousandths / 1000) // TICK * TICK)
            for name, weight in draft.weights.items()
            if draft.entities[name]["core"] == core
        }

    def fill(core):
        budgets.update(scaled(core, _largest(lambda n: fits(scaled(core, n)), 0, 5000)))
        name = f"e{core}0"
        ticks = _largest(lambda n: fits({name: n * TICK}), -(-budgets[name] // TICK), 10**7)
        budgets[name] = ticks * TICK
        return name

    critical = [fill(0), fill(1)]
    return write_draft(draft, budgets, folder), critical
