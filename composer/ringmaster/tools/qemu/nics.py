"""The NICs that the secure world drives, each on a hub that leads nowhere unless it is asked to."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from ipaddress import IPv4Network
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ringmaster.analysis.terms import Nic
from ringmaster.base.errors import UsageError
from ringmaster.base.text import suggest, visible
from ringmaster.features.networks.tables import NetworkTables
from ringmaster.plan.board import BoardPlan, virtio_card
from ringmaster.plan.system import Plan
from ringmaster.tools.qemu.udp_relay import relaying

_FEC = 0x30BE0000


class Forward(NamedTuple):
    protocol: str
    host: int
    guest: int
    client: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Forward | None":
        if found := re.fullmatch(r"(?:(tcp|udp)/)?([0-9]{1,5})(?:(?::(.+))?:([0-9]{1,5}))?", text):
            ports = int(found[2]), int(found[4] or found[2])
            if all(0 < port < 1 << 16 for port in ports):
                return cls(found[1] or "tcp", *ports, found[3])
        return None


class Destination(NamedTuple):
    network: str
    address: str | None
    """None is the one that Linux gets by DHCP."""


def routed(plan: Plan, forwards: Sequence[Forward]) -> dict[Forward, Destination]:
    """Those that go to one of its networks. Linux is given a card of its own for the rest."""
    ports = [each[:2] for each in forwards]
    for protocol, port in (each for each in ports if ports.count(each) > 1):
        raise UsageError(f"{protocol}/{port} is forwarded twice")
    return {each: found for each in forwards if (found := _destination_of(plan, each))}


def _destination_of(plan: Plan, forward: Forward) -> Destination | None:
    """The client that it names, or that lists the port, or else Linux."""
    networks = plan.tables(NetworkTables).networks
    clients = {n: (name, e) for name, each in networks.items() for n, e in each.clients.items()}
    if forward.client and forward.client not in clients:
        message = visible(f"`{forward.client}` is not a client of any network")
        raise UsageError(message, suggest(forward.client, clients))
    for name, (network, client) in clients.items():
        is_listed = client.lists(forward.protocol, forward.guest)
        if name == forward.client or (not forward.client and is_listed):
            return Destination(network, client.address)
    found = (Destination(n, each.linux.address) for n, each in networks.items() if each.linux)
    return next(found, None)


def hub_options(hub: int, port: str, far_ends: Iterable[str]) -> list[str]:
    """`port` is the name of the card's end."""
    # A hub with an open port always takes a frame, so no slow listener holds the card up.
    netdevs = [f"hubport,id={port},hubid={hub}", f"hubport,id={port}-open,hubid={hub}"]
    for name, far in ((f"{port}-{number}", far) for number, far in enumerate(far_ends)):
        netdevs += [f"{far},id={name}", f"hubport,id={name}-link,hubid={hub},netdev={name}"]
    return [word for each in netdevs for word in ("-netdev", each)]


def own_host(
    stack: ExitStack, address: str, forwards: Mapping[Forward, str], *settings: str
) -> Iterator[str]:
    """Its ends of a cable. The machine reaches nothing through it."""
    rules = (
        f"hostfwd=tcp:127.0.0.1:{each.host}-{to}:{each.guest}"
        for each, to in forwards.items()
        if each.protocol == "tcp"
    )
    yield ",".join((f"user,restrict=on,ipv6=off,host={address}", *settings, *rules))
    if ends := {e.host: (to, e.guest) for e, to in forwards.items() if e.protocol == "udp"}:
        path = str(stack.enter_context(relaying(address, ends))).replace(",", ",,")
        yield f"stream,server=off,addr.type=unix,addr.path={path}"


def nic_options(
    stack: ExitStack,
    board: BoardPlan,
    wired: Mapping[str, int],
    forwards: Mapping[Forward, Destination],
) -> list[str]:
    """`wired` has a socket for each network that is to have that in place of QEMU's own host."""
    options = []
    for hub, nic in enumerate(board.nics, 1):
        port = _port_of(board, nic.network)
        own = {each: to.address for each, to in forwards.items() if to.network == nic.network}
        if nic.network in wired:
            far_ends = [f"stream,server=off,addr.type=fd,addr.str={wired[nic.network]}"]
        else:
            far_ends = _gateway(stack, nic, own)
        options += [*hub_options(hub, port, far_ends), *_card(board, nic, port)]
    return options


def _port_of(board: BoardPlan, network: str) -> str:
    """QEMU's name for the NIC's end of its cable."""
    return f"nic{[each.network for each in board.nics].index(network)}"


def _card(board: BoardPlan, nic: Nic, port: str) -> Sequence[str]:
    if not board.is_virtual and nic.base == _FEC:
        return "-net", f"nic,model=imx.enet,netdev={port}"
    return virtio_card(nic, port) if board.is_virtual else ()


def capture_options(board: BoardPlan, network: str, file: Path) -> list[str]:
    """QEMU then records the start of each frame on that cable, with the machine's time."""
    port, path = _port_of(board, network), str(file).replace(",", ",,")
    return ["-object", f"filter-dump,id={port}-capture,netdev={port},maxlen=96,file={path}"]


def free_addresses(nic: Nic) -> list[str]:
    """The first three of its subnet that the description doesn't name."""
    taken, hosts = {*nic.addresses, nic.gateway, nic.linux_address}, IPv4Network(nic.subnet).hosts()
    return list(islice((each for each in map(str, hosts) if each not in taken), 3))


def _gateway(stack: ExitStack, nic: Nic, forwards: Mapping[Forward, str | None]) -> list[str]:
    """It serves DHCP too."""
    free = free_addresses(nic)
    if len(free) < 3:
        if forwards:
            hint = "give the network a larger subnet, or use --wire"
            raise UsageError(f"{nic.subnet} has no room for the host that would forward", hint)
        return []
    host, lease = nic.gateway or free[0], nic.linux_address or free[2]
    settings = f"net={nic.subnet},dns={free[1]},dhcpstart={lease}"
    return list(own_host(stack, host, {e: to or lease for e, to in forwards.items()}, settings))
