"""The features that an enclave of a random system can have. Each uses all the time that it gets."""

from dataclasses import dataclass, field

from support import ROOT, enclave

PROGRAMS = ROOT / "tests/boot/enclaves"
LEAST_BUDGET = 50_000


@dataclass
class Draft:
    """A system without its budgets."""

    settings: dict
    waits_for_linux: bool
    has_stage2: bool
    entities: dict = field(default_factory=dict)
    """The keys of each enclave and reserve."""
    weights: dict = field(default_factory=dict)
    """For sharing a core out among those."""
    least: dict = field(default_factory=dict)
    children: dict = field(default_factory=dict)
    features: dict = field(default_factory=dict)
    awaited: list = field(default_factory=list)
    """Enclaves that must print, to show that their feature works, before Linux will attack."""

    def last_with(self, feature):
        return next(
            (name for name in reversed(self.features) if self.features[name] == feature), None
        )


def _nanoseconds(text):
    return int(text.removesuffix("ns"))


def tasks(draft, draw, name, keys):
    period = _nanoseconds(keys["period"])
    times = ({"period": f"{period * n}ns", "budget": "50us"} for n in (9, 14, 18))
    locked = {f"t{n}": each | {"locks": {"shared": "20us"}} for n, each in enumerate(times)}
    keys |= {"tasks": locked, "memory": "128KiB"}
    draft.least[name] = 3 * LEAST_BUDGET


def parent(draft, draw, name, keys):
    draft.children[f"{name}child"] = enclave(
        parent=name, period=None, budget="50us", memory="32KiB"
    )
    keys |= {"memory": "128KiB", "args": ["parent", f"{name}child"]}
    draft.least[name] = 4 * LEAST_BUDGET


def spawns(draft, draw, name, keys):
    """Its child leaves what it has printed with the secure OS."""
    parent(draft, draw, name, keys)
    keys["args"][0] = "spawns"
    draft.children[f"{name}child"] |= {
        "source": str(PROGRAMS / "mixed"),
        "args": ["prints"],
        "memory": "64KiB",
        "shared_memory": "16KiB",
        "proxy": {"stdout": "/dev/null"},
    }
    keys["memory"] = "160KiB"


def sleeps(draft, draw, name, keys):
    pass


def atomic(draft, draw, name, keys):
    keys["atomic"] = "40us"
    draft.least[name] = 2 * LEAST_BUDGET


def offset(draft, draw, name, keys):
    keys["offset"] = f"{draw.randrange(_nanoseconds(keys['period']))}ns"


def delivered(draft, draw, name, keys):
    keys |= {"start": "proxy", "shared_memory": "16KiB"}
    draft.least[name] = _nanoseconds(keys["period"]) // 10  # or loading takes seconds


def _await(draft, name, keys):
    keys["proxy"] = keys.get("proxy", {}) | {"stdout": f"/run/{name}.log"}
    draft.awaited.append(name)


def update(draft, draw, name, keys):
    """The image's own program prints nothing."""
    delivered(draft, draw, name, keys)
    keys["update"] = {"key": "maker.pub", "trial": f"{5 * _nanoseconds(keys['period'])}ns"}
    files = draft.settings["linux"].setdefault("files", {})
    files[f"/var/lib/ringmaster/updates/{name}/second.update"] = f"{name}.update"
    _await(draft, name, keys)


def sealed(draft, draw, name, keys):
    folder = f"/var/lib/{name}"
    keys |= {"source": str(PROGRAMS / "posix/diarist"), "runtime": "posix", "args": [folder]}
    keys |= {"memory": "384KiB", "shared_memory": "64KiB", "proxy": {"sealed": [folder]}}
    draft.least[name] = _nanoseconds(keys["period"]) // 10
    _await(draft, name, keys)


def secret(draft, draw, name, keys):
    """Linux must not learn of its exits."""
    keys.pop("shared_memory", None)
    keys |= {"secrecy": [name], "args": ["exits"], "on_exit": "restart"}


def threads(draft, draw, name, keys):
    keys |= {"source": str(PROGRAMS / "posix/rivals"), "runtime": "posix", "threads": 2}
    keys["memory"] = "384KiB"


def chain(draft, draw, name, keys):
    """Most stages are in step with the one before."""
    last, is_in_step = draft.last_with("chain"), draw.random() < 0.8
    keys["args"] = ["chain", f"from-{last}", f"from-{name}"]
    if last:
        channel = {"kind": draw.choice(["latest", "queue"]), "size": 64}
        channels = draft.settings.setdefault("channels", {})
        channels[f"from-{last}"] = channel | {"senders": [last], "receivers": [name]}
        chains = draft.settings.setdefault("chains", {"all": {"path": [last], "deadline": "5s"}})
        chains["all"]["path"].append(name)
    if last and is_in_step:
        before = _nanoseconds(draft.entities[last]["period"])
        keys["period"] = f"{before * -(-_nanoseconds(keys['deadline']) // before)}ns"
    if is_in_step:
        offset(draft, draw, name, keys)


def region(draft, draw, name, keys):
    regions = draft.settings.setdefault("regions", {"shared": {"size": "4KiB", "writers": []}})
    regions["shared"]["writers"].append(name)


def bus(draft, draw, name, keys):
    steps = [{"write": 0x3C0, "put": "data", "mask": 0xF0}, {"delay": "20us"}]
    server = {"device": "gpio1", "core": draw.randrange(2), "period": keys["period"]}
    server |= {"budget": "200us", "templates": {"drive": {"limit": "60us", "steps": steps}}}
    pins = draft.settings.setdefault("buses", {"pins": server | {"clients": {}}})["pins"]
    grant = {"priority": len(pins["clients"]), "deadline": "5s", "allow": {"drive": {}}}
    pins["clients"][name] = grant


def interrupts(draft, draw, name, keys):
    """Under stage 2, the device has no driver in the kernel."""
    device = "rtc" if draft.has_stage2 else "uart1"
    keys |= {"devices": [device], "interrupts": [device]}


def serial(draft, draw, name, keys):
    """Under stage 2 the line has a speed, so the kernel polls it."""
    keys["devices"] = ["uart1"]


def calls(draft, draw, name, keys):
    uuid = f"{draw.getrandbits(32):08x}-7a45-4d09-9e63-51c0d8a7b2f4"
    keys |= {"calls": {"uuid": uuid, "public": True}, "shared_memory": "16KiB"}
    draft.least[name] = _nanoseconds(keys["period"]) // 50


def watchdog(draft, draw, name, keys):
    keys |= {"watchdog": f"{4 * _nanoseconds(keys['period'])}ns", "on_fault": "restart"}
    if draw.random() < 0.5:
        keys |= {"devices": ["gpio1"], "safe_state": {"gpio1": {"low": [2, 3]}}}
    draft.least[name] = _nanoseconds(keys["period"]) // 20


def exits(draft, draw, name, keys):
    keys["on_exit"] = "restart"


def supervisor(draft, draw, name, keys):
    peers = map(draft.last_with, ("sleeps", "atomic", "exits", "offset", "region"))
    peer = next(filter(None, peers), None)
    keys |= {"supervises": [peer], "args": ["supervisor", peer]}


def vault(draft, draw, name, keys):
    keys |= {"keys": True, "counters": ["count"], "attest": True}


def network(draft, draw, name, keys):
    server = {"device": "eth0", "core": draw.randrange(2), "period": "4ms", "budget": "auto"}
    server |= {"address": "10.0.2.20/24", "gateway": "10.0.2.2", "linux": {"frames": 4}}
    lan = draft.settings.setdefault("networks", {"lan": server | {"clients": {}}})["lan"]
    lan["clients"][name] = {"ports": [f"udp/{5000 + len(lan['clients'])}"], "frames": 1}
    draft.least[name] = 6 * LEAST_BUDGET


FEATURES = (
    *(tasks, parent, spawns, sleeps, atomic, offset, delivered, update, sealed, secret, threads),
    *(chain, region, bus, interrupts, calls, watchdog, exits, supervisor, vault),
)
UNDER_STAGE2 = (network, serial)
