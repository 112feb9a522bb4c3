"""Seeded systems that `check` barely accepts, on each of two cores."""

import random

from ringmaster import compiler
from ringmaster.checks.registry import Level
from support import ROOT, enclave, write_system

TICK = 16
LEAST_BUDGET = 50_000
PLAIN_SEEDS = 56
BOARDS = ["qemu-virt", "qemu-virt-gicv2"]


def settings_of(seed):
    return {"scheduler": ["fp", "edf"][seed % 2], "board": BOARDS[seed // 2 % 2]}


def is_brisk(seed):
    """Periods of 1 to 20 ms try the overheads hardest. The others have 30 to 150 ms."""
    return seed // 4 % 2 == 1


def is_mixed(seed):
    return seed >= PLAIN_SEEDS


def _with_a_feature(draw, name, keys, extras):
    """Returns the least budget that the feature needs."""
    feature = draw.choice(["tasks", "parent", "sleeps", "atomic", "offset", "delivered"])
    period = int(keys["period"].removesuffix("ns"))
    keys |= {"source": str(ROOT / "tests/boot/enclaves/mixed"), "args": [feature, f"{name}child"]}
    if feature == "tasks":
        times = ({"period": f"{period * n}ns", "budget": "50us"} for n in (9, 14, 18))
        locked = {f"t{n}": each | {"locks": {"shared": "20us"}} for n, each in enumerate(times)}
        keys |= {"tasks": locked, "memory": "128KiB"}
        return 3 * LEAST_BUDGET
    if feature == "parent":
        extras[f"{name}child"] = enclave(parent=name, period=None, budget="50us", memory="32KiB")
        keys |= {"memory": "128KiB"}
        return 4 * LEAST_BUDGET
    keys |= {
        "sleeps": {},
        "atomic": {"atomic": "40us"},
        "offset": {"offset": f"{draw.randrange(period)}ns"},
        "delivered": {"start": "proxy", "shared_memory": "16KiB"},
    }[feature]
    return 2 * LEAST_BUDGET if feature == "atomic" else LEAST_BUDGET


def _draw(seed):
    """Each task's keys with its weight among its core's budgets, its least budget, and children."""
    draw, tasks, least, children = random.Random(seed), {}, {}, {}
    for core in (0, 1):
        for index in range(draw.randint(1, 5)):
            shortest, spread = (10**6, 20) if is_brisk(seed) else (30 * 10**6, 5)
            period = int(shortest * spread ** draw.random()) // TICK * TICK
            deadline = int(period * draw.uniform(0.4, 0.95)) // TICK * TICK
            keys = {"core": core, "period": f"{period}ns", "deadline": f"{deadline}ns"}
            is_reserve = index > 0 and draw.random() < 0.2
            if not is_reserve and draw.random() < 0.5:
                keys |= {"source": str(ROOT / "tests/boot/enclaves/greedy")}
                keys |= {"shared_memory": "16KiB"} if draw.random() < 0.5 else {}
            name = f"{'reserve' if is_reserve else 'e'}{core}{index}"
            tasks[name], least[name] = (keys, deadline * draw.uniform(0.2, 1)), LEAST_BUDGET
            if is_mixed(seed) and not is_reserve and deadline > 1_500_000:
                least[name] = _with_a_feature(draw, name, keys, children)
    return tasks, least, children


def _largest(is_accepted, low, high):
    assert is_accepted(low)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if is_accepted(middle) else (low, middle)
    return low


def barely_accepted(seed, folder):
    """Returns the description, and for each core an enclave that can't have one more tick."""
    tasks, least, children = _draw(seed)
    budgets = dict(least)

    def write(changes):
        keys = {n: tasks[n][0] | {"budget": f"{ns}ns"} for n, ns in (budgets | changes).items()}
        enclaves = {name: enclave(**keys[name]) for name in keys if name.startswith("e")}
        reserves = [keys[name] for name in keys if name not in enclaves]
        enclaves |= children
        return write_system(folder, enclaves, linux={"reserve": reserves}, **settings_of(seed))

    def fits(changes):
        return compiler.check(write(changes), level=Level.TIMING).ok

    def scaled(core, thousandths):
        return {
            name: max(least[name], int(weight * thousandths / 1000) // TICK * TICK)
            for name, (keys, weight) in tasks.items()
            if keys["core"] == core
        }

    def fill(core):
        budgets.update(scaled(core, _largest(lambda n: fits(scaled(core, n)), 0, 5000)))
        name = f"e{core}0"
        ticks = _largest(lambda n: fits({name: n * TICK}), budgets[name] // TICK, 10**7)
        budgets[name] = ticks * TICK
        return name

    critical = [fill(0), fill(1)]
    return write({}), critical
