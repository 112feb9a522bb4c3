"""What Linux does in a drill, in the order that it does it."""

from collections.abc import Collection
from typing import NamedTuple

from ringmaster.base.errors import UsageError
from ringmaster.plan.system import Plan


class Scenario(NamedTuple):
    name: str
    needs_proxies: bool = False
    kills_proxies: bool = False
    before_launchers: bool = False
    card: str = ""
    """What it needs in QEMU, behind an SMMU. Other systems leave it out."""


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
    Scenario("bad-pages"),
    Scenario("smc-storm"),
    Scenario("power"),
    Scenario("secure-reads"),
    Scenario("dma", card="edu,dma_mask=0xffffffffff"),
    Scenario("panic"),
)


def chosen(plan: Plan, names: Collection[str] = ()) -> tuple[Scenario, ...]:
    """No name means all that apply. The boot can't be left out."""
    possible = applicable(bool(plan.board.qemu and plan.linux.confined_masters))
    for name in {*names} - {each.name for each in possible}:
        raise UsageError(f"`{name}` needs QEMU, and a controller that Linux keeps behind an SMMU")
    return tuple(each for each in possible if each is BOOT or not names or each.name in names)


def applicable(takes_cards: bool) -> tuple[Scenario, ...]:
    return tuple(each for each in SCENARIOS if takes_cards or not each.card)
