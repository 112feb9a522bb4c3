"""A shared bus's clients, and how long each waits for it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.model.buses import Bus, Grant
from ringmaster.model.fields import Unknown, where_known
from ringmaster.model.project import Project
from ringmaster.model.units import DURATION
from ringmaster.rules.channels import Paces
from ringmaster.rules.references import excess, missing
from ringmaster.rules.schedule import Schedule, Scheduled, transfer_cost
from ringmaster.rules.templates import range_faults
from ringmaster.rules.time import PRIORITY_SHARED
from ringmaster.timing.core import Kernel
from ringmaster.timing.transfers import Stream, transfer_bound

MOST_REQUESTS = 32
_LONGEST_SOUGHT = 100  # times the deadline

TRANSFER_TOO_SLOW = Rule(
    "transfer-too-slow",
    "A transfer on a shared bus can end after its client's deadline.",
    "A request may come just after the monitor has looked. More urgent clients go first, with "
    "every template and chip select that they may use, and each transfer takes its whole limit.",
    "give the bus a shorter period or a longer budget, or the client a `deadline` or more priority",
    "enclaves:\n  a: {}\nbuses:\n  pins:\n    device: gpio1\n    period: 20ms\n    budget: 200us\n"
    "    templates:\n      get: {limit: 50us, steps: [{read: 0x3f0}]}\n"
    "    clients:\n      a: {priority: 1, allow: {get: {}}}",
)
CONSOLE_SHARED = Rule(
    "console-shared",
    "A bus is on the secure console.",
    "The secure OS writes its own messages there, and would do so amid a transfer.",
    "use another device",
    "buses:\n  serial: {device: uart1, period: 1ms, budget: 200us, templates: {}}",
)

_up = partial(DURATION.show_rounded, up=True)


class TransferBound(NamedTuple):
    bus: str
    client: str
    deadline: int
    latency: int | None
    """From any of its requests to the end of that transfer."""

    @property
    def is_late(self) -> bool:
        return self.latency is None or self.latency > self.deadline


def grants_in_order(bus: Bus) -> list[tuple[str | None, Mapping[str, Grant]]]:
    """As the monitor serves them. Linux has no name."""
    clients = sorted(bus.clients.items(), key=lambda each: -each[1].priority)
    return [*((name, client.allow) for name, client in clients), (None, bus.linux.allow)]


def clients_are_sound(project: Project) -> Iterator[Diagnostic]:
    for name, bus in project.system.buses.items():
        tree = project.system_tree.find("buses", name)
        with where_known:
            if bus.device == project.board.secure_console:
                yield CONSOLE_SHARED(f"{bus.device} is the secure console", tree.label("device"))
        with where_known:
            ranked: dict[int, str] = {}
            for client, given in bus.clients.items():
                at = tree.key_label("clients", client)
                yield from missing("enclave", client, project.system.enclaves, at)
                if (other := ranked.setdefault(given.priority, client)) != client:
                    yield PRIORITY_SHARED(
                        f"`{other}` and `{client}` have the same priority on `{name}`",
                        *(tree.label("clients", each, "priority") for each in (client, other)),
                        help="make them differ",
                    )
        with where_known:
            requests: list[int] = []
            for who, allowed in grants_in_order(bus):
                for key, grant in allowed.items():
                    place = (*(("clients", who) if who else ("linux",)), "allow", key)
                    yield from missing("template", key, bus.templates, tree.key_label(*place))
                    if key in bus.templates:
                        yield from range_faults(key, grant, bus.templates[key], tree.find(*place))
                    requests += set(grant.selects)
            noun, at = "chip selects over all its grants", tree.key_label("clients")
            yield from excess(f"`{name}`", noun, requests, MOST_REQUESTS, at)


def transfer_bounds(schedule: Schedule, paces: Paces) -> Iterator[TransferBound]:
    for kernel, entry in ((c.timing.kernel, entry) for c in schedule for entry in c.entries):
        with where_known:
            if isinstance(bus := entry.member.settings, Bus) and not entry.is_late:
                yield from _bounds_on(kernel, entry, bus, paces)


def _bounds_on(kernel: Kernel, entry: Scheduled, bus: Bus, paces: Paces) -> Iterator[TransferBound]:
    # The monitor's turn has begun before it first looks.
    budget = entry.task.budget - kernel.longest_call
    monitor = Stream(budget, entry.task.period, entry.response or 0)
    streams: list[Stream] = []
    for name, allowed in grants_in_order(bus):
        if name is None:
            return
        if name not in paces or allowed.keys() - bus.templates.keys():
            raise Unknown("client")
        pace, before = paces[name], len(streams)
        for key, grant in allowed.items():
            cost = transfer_cost(kernel, bus.templates[key].limit)
            streams += [Stream(cost, *pace)] * len(set(grant.selects))
        if before < len(streams) <= MOST_REQUESTS:
            deadline = bus.clients[name].deadline or pace.period - pace.response
            limit = _LONGEST_SOUGHT * max(deadline, monitor.period)
            latency = transfer_bound(monitor, streams[-1].cost, streams[:-1], limit)
            yield TransferBound(entry.member.bus or "", name, deadline, latency)


def transfers_meet_their_deadlines(
    project: Project, bounds: Sequence[TransferBound]
) -> Iterator[Diagnostic]:
    for bus, client, deadline, latency in (each for each in bounds if each.is_late):
        tree = project.system_tree.find("buses", bus)
        is_given = project.system.buses[bus].clients[client].deadline
        yield TRANSFER_TOO_SLOW(
            f"a transfer of `{client}` on `{bus}` "
            + (f"can take {_up(latency)}" if latency else "has no bound")
            + (", and its deadline is " if is_given else ", and its next job can start after ")
            + DURATION.show_rounded(deadline, up=False),
            tree.key_label("clients", client),
            tree.label("budget", text="the monitor's"),
        )
