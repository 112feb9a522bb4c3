"""From what a network's peer has seen, to each scenario's figures."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ringmaster.plan.system import Plan
from ringmaster.tools.drill.parts import Part
from ringmaster.tools.drill.peer import Exchange, Peer

LATE_REPLIES = "late-replies"


class Tally(NamedTuple):
    scenario: int
    part: Part
    answered: int
    lost: int
    worst: int


def tallies(plan: Plan, peer: Peer, last_scenario: int) -> Iterator[Tally]:
    """The boot has none, and an enclave has none until it has first answered."""
    network, given, exchanges = peer.segment.nic.network, peer.segment.plan, peer.exchanges()
    bounds = {name: each.round_trip for name, each in given.clients.items() if each.round_trip}
    excused = {each.name for each in plan.enclaves if LATE_REPLIES in each.expect}
    end = max((each.answered for each in exchanges if each.answered), default=0)
    for target, bound in ({network: given.answer_bound, **bounds} if given.clients else {}).items():
        name = network if target == network else f"{network}/{target}"
        part = Part("exchanges", name, None if target in excused else bound)
        own = [each for each in exchanges if each.target == target]
        first = min((each.answered for each in own if each.answered), default=None)
        if target != network:
            own = [each for each in own if first is not None and each.sent >= first]
        for number in range(1, last_scenario + 1):
            found = [each for each in own if each.scenario == number]
            times = [each.answered - each.sent for each in found if each.answered]
            is_over = number < last_scenario or (target == network and not times)
            lost = _count_lost(found, None if is_over else end - bound)
            yield Tally(
                number, part, len(times), lost * (target not in excused), max(times, default=0)
            )


def _count_lost(exchanges: Sequence[Exchange], before: int | None) -> int:
    """The machine halts amid the last ones."""
    return sum(not e.answered and (before is None or e.sent < before) for e in exchanges)
