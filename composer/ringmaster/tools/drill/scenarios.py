"""What Linux does in a drill, in the order that it does it."""

from collections.abc import Collection
from typing import NamedTuple

from ringmaster.base.errors import UsageError
from ringmaster.features.networks.tables import NetworkTables
from ringmaster.features.supervision.tables import SupervisionTables
from ringmaster.plan.system import Plan


class Scenario(NamedTuple):
    name: str
    needs_proxies: bool = False
    kills_proxies: bool = False
    before_launchers: bool = False
    card: str = ""
    """What it needs in QEMU."""
    needs: str = ""
    """One of NEEDS. Other systems leave it out."""


NEEDS = {
    "smmu": "QEMU, and a controller that Linux keeps behind an SMMU",
    "restart": "`linux.on_failure: restart`",
    "watchdog": "an enclave with a `watchdog`",
    "calls": "an enclave with `calls`",
    "network": "a network that has Linux as a client",
}


BOOT = Scenario("boot")
SCENARIOS = (
    BOOT,
    # Enclaves with `start: proxy` still wait for their programs.
    Scenario("spawn-storm", before_launchers=True),
    Scenario("idle"),
    Scenario("load"),
    Scenario("heat"),
    Scenario("broadcasts"),
    Scenario("gic-contention"),
    Scenario("interrupts-masked"),
    Scenario("registers"),
    Scenario("proxies-killed", needs_proxies=True, kills_proxies=True),
    Scenario("output-stalled", needs_proxies=True),
    Scenario("rings-corrupted", needs_proxies=True, kills_proxies=True),
    Scenario("completions-forged", needs_proxies=True, kills_proxies=True),
    Scenario("call-storm", needs_proxies=True, needs="calls"),
    Scenario("network-flood", needs="network"),
    Scenario("network-forged", needs="network"),
    Scenario("network-corrupted", needs="network"),
    Scenario("bad-pages"),
    Scenario("smc-storm"),
    Scenario("power"),
    Scenario("secure-reads"),
    Scenario("dma", card="edu,dma_mask=0xffffffffff", needs="smmu"),
    Scenario("restarts", needs="restart"),
    Scenario("hang", needs="watchdog"),
    Scenario("panic"),
)


def chosen(plan: Plan, names: Collection[str] = ()) -> tuple[Scenario, ...]:
    """No name means all that apply. The boot can't be left out."""
    has_smmu = bool(plan.board.qemu and plan.linux.confined_masters)
    has_watchdog = bool(plan.tables(SupervisionTables).hangs)
    has_restart, has_calls = plan.declares("linux_restart"), plan.declares("calls")
    has_network = any(each.linux for each in plan.tables(NetworkTables).networks.values())
    possible = applicable(has_smmu, has_restart, has_watchdog, has_calls, has_network)
    for each in (each for each in SCENARIOS if each.name in names and each not in possible):
        raise UsageError(f"`{each.name}` needs {NEEDS[each.needs]}")
    return tuple(each for each in possible if each is BOOT or not names or each.name in names)


def applicable(
    smmu: bool, restart: bool, watchdog: bool, calls: bool, network: bool
) -> tuple[Scenario, ...]:
    has = {"": True, "smmu": smmu, "restart": restart, "watchdog": watchdog, "calls": calls}
    has["network"] = network
    return tuple(each for each in SCENARIOS if has[each.needs])
