"""Seeded systems that `check` barely accepts, on each of two cores."""

import copy
import random

from random_features import FEATURES, LEAST_BUDGET, PROGRAMS, STAGE2, Draft, network
from ringmaster import compiler
from ringmaster.checks.registry import Level
from support import enclave, write_system

TICK = 16
SEEDS = range(300)
PLAIN_SEEDS = 56
BOARDS = ["qemu-virt", "qemu-virt-gicv2"]
# The shortest period, and the longest as a multiple of that.
PACES = {"slow": (30_000_000, 5), "brisk": (1_000_000, 20), "dense": (800_000, 2)}


def is_mixed(seed):
    return seed >= PLAIN_SEEDS


def pace_of(seed):
    """Short periods try the overheads hardest."""
    return "brisk" if is_mixed(seed) or seed // 4 % 2 else "slow"


def _settings_of(seed):
    settings = {"scheduler": ["fp", "edf"][seed % 2], "board": BOARDS[seed // 2 % 2], "linux": {}}
    if is_mixed(seed) and seed % 7 == 0:
        settings |= {"board": STAGE2, "linux": {"disable": ["fw-cfg", "virtio"]}}
    if is_mixed(seed) and seed % 77 == 0:
        # Without a reserve, its five boots would take many minutes.
        reserves = [{"core": core, "period": "1ms", "budget": "400us"} for core in (0, 1)]
        settings["linux"] |= {"on_failure": "restart", "reserve": reserves}
    return settings


def _let_linux_boot_first(enclaves, linux, folder):
    """Under load its boot would take most of the campaign's time. Then both sides begin at once."""
    hundredths = 210 + 10 * sum("shared_memory" in each for each in enclaves.values())
    for each in enclaves.values():
        each["env"] = {"BEGIN_MS": f"{10 * hundredths}"}
    uptime = "$(cut -d' ' -f1 /proc/uptime | tr -d .)"
    (folder / "wait").write_text(f"#!/bin/sh\nuntil [ {uptime} -ge {hundredths} ]; do :; done\n")
    (folder / "wait").chmod(0o755)
    linux["files"] = {"/etc/init.d/wait": "wait"}


def _write(draft, budgets, folder):
    keys = {name: each | {"budget": f"{budgets[name]}ns"} for name, each in draft.entities.items()}
    enclaves = {name: enclave(**keys[name]) for name in keys if name.startswith("e")}
    linux = dict(draft.settings["linux"])
    linux["reserve"] = [*linux.get("reserve", ()), *(keys[n] for n in keys if n not in enclaves)]
    if draft.waits_for_linux:
        _let_linux_boot_first(enclaves, linux, folder)
    return write_system(folder, enclaves | draft.children, **draft.settings | {"linux": linux})


def _fits(draft, budgets, folder):
    return compiler.check(_write(draft, budgets, folder), level=Level.RESOURCES).ok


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
    draw, draft = random.Random(seed), Draft(_settings_of(seed), waits_for_linux=seed % 25 != 0)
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
        palette = draw.sample(FEATURES, 5) + [network] * (draft.settings["board"] == STAGE2)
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
    return _write(draft, budgets, folder), critical
