"""Makes an enclave of each network, so that it is scheduled, built and watched as any other."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from ipaddress import IPv4Address
from pathlib import Path

from ringmaster.analysis.core import Analysis
from ringmaster.base.addresses import whole_pages
from ringmaster.base.limits import c_constant
from ringmaster.base.resources import DATA
from ringmaster.base.units import NANOSECONDS, divide_up
from ringmaster.features.networks.sizing import SERVER, Member, Sizing, sizings
from ringmaster.model.board import Board
from ringmaster.model.devices import NO_INTERRUPT
from ringmaster.model.periodic import Periodic
from ringmaster.model.system import NETWORK_VARIABLE, Enclave, NetworkServer
from ringmaster.model.unknown import Unknown, known, known_values
from ringmaster.syntax.node import Node

BUILT_IN_DRIVERS = ("virtio-net", "imx-fec")
MOST_RULES = c_constant("sdk/lib/link.h", "RM_MOST_PORT_RULES")
PROTOCOLS = {"": 0, "tcp": 6, "udp": 17}

# For its code and its stack, and a driver of the user's; and for a table of neighbours.
_MEMORY, _PER_CLIENT, _PER_BUFFER = 144 << 10, 8 << 10, 4


def with_servers(analysis: Analysis) -> Analysis:
    found = known(lambda: dict(analysis.system.enclaves))
    if found is None or not sizings(analysis):
        return analysis
    tree, board = analysis.system_tree, analysis.board
    nodes = dict(_entries(tree.child("enclaves")))
    for sizing in (each for each in sizings(analysis) if each.network.name not in found):
        name = sizing.network.name
        for client in sizing.given.if_known("clients") or ():
            if client in found:
                found[client] = known(partial(_as_client, sizing, client)) or found[client]
        found[name], nodes[name] = _server(sizing), _node(sizing)
        board = known(partial(_without_interrupt, board, sizing)) or board
    enclaves = replace(tree.child("enclaves") or tree.find("networks"), value=nodes)
    return replace(
        analysis,
        system=analysis.system.changed(enclaves=found),
        system_tree=replace(tree, value=_entries(tree) | {"enclaves": enclaves}),
        board=board,
        before_servers=analysis,
    )


def _without_interrupt(board: Board, sizing: Sizing) -> Board:
    """The server polls, so it can raise that line itself, to wake Linux."""
    quiet = {sizing.given.device: sizing.device.changed(interrupt=NO_INTERRUPT)}
    return board.changed(devices=board.devices | quiet)


def _entries(node: Node | None) -> dict[str, Node]:
    return node.value if node and isinstance(node.value, dict) else {}


def driver_folder(sizing: Sizing) -> Path:
    if sizing.given.source:
        return sizing.analysis.path_at(*sizing.network.path, "source")
    if sizing.device.driver not in BUILT_IN_DRIVERS:
        raise Unknown("source")
    return DATA / "sdk/network" / sizing.device.driver


def _server(sizing: Sizing) -> NetworkServer:
    given = sizing.given

    def budget() -> int:
        if sizing.is_overlong:
            raise Unknown("budget")
        return sizing.budget

    def devices() -> tuple[str, ...]:
        return (given.device,) if sizing.costs else ()

    def integrity() -> tuple[str, ...]:
        """It passes on what it is given, and so must be trusted as the wire is."""
        labels = sizing.analysis.system.labels.devices.get(given.device)
        return tuple(labels.integrity) if labels else ()

    readers: dict[str, Callable[[], object]] = {
        **{key: partial(getattr, given, key) for key in Periodic.model_fields},
        "budget": budget,
        "source": lambda: str(driver_folder(sizing)),
        "memory": lambda: (
            _MEMORY + whole_pages(len(sizing.members) * _PER_CLIENT + sizing.buffers * _PER_BUFFER)
        ),
        "shared_memory": lambda: sizing.linux and sizing.link_bytes(sizing.linux),
        **dict.fromkeys(("devices", "accept_risk", "accept_unavailable"), devices),
        "integrity": integrity,
    }
    values = known_values(readers, lambda read: read())
    return NetworkServer.partly_known(values | {"on_fault": "restart"}, readers.keys() - values)


def _node(sizing: Sizing) -> Node:
    """An error about the server then points into the network's section."""
    node = sizing.network.tree.find(*sizing.network.path)
    device, linux = node.find("device"), node.find("linux")
    more = {"devices": replace(device, value=[device]), "shared_memory": linux}
    if not sizing.given.if_known("source") and (folder := known(lambda: driver_folder(sizing))):
        more["source"] = replace(device, value=str(folder))
    return replace(node, value=_entries(node) | more)


def _as_client(sizing: Sizing, name: str) -> Enclave:
    enclave = sizing.analysis.system.enclaves[name]
    member = next(each for each in sizing.enclaves if each.enclave == name)
    numbers = " ".join(map(str, _link_settings(sizing, member)))
    return enclave.changed(env=enclave.env | {NETWORK_VARIABLE: numbers})


def _number(address: str | None) -> int:
    return int(IPv4Address(address or 0))


def _link_settings(sizing: Sizing, member: Member) -> Iterator[int]:
    yield from (_number(member.address), int(sizing.interface.netmask))
    yield from (_number(sizing.given.gateway), sizing.depth(member))
    yield from map(int, (member.frames_out > 0, member.may_cut_linux, not member.given.ports))
    for rule in sizing.rules[:MOST_RULES]:
        is_own = rule.member is member
        if rule.protocol and rule.address == member.address and (is_own or not member.given.ports):
            yield from (PROTOCOLS[rule.protocol], rule.first, rule.last, int(is_own))


def server_files(sizing: Sizing) -> Iterator[tuple[str, bytes]]:
    """All of its program but the driver."""
    files = sizing.analysis.reader.copy(DATA / SERVER)
    yield from ((name, file.read()) for name, file in files.items())
    yield "kernel.h", (DATA / "sdk/lib/kernel.h").read_bytes()
    lines = (f"#define {name} {value}\n" for name, value in _settings(sizing).items())
    yield "settings.h", "".join(("/* Generated by Ringmaster. */\n", *lines)).encode()


def _settings(sizing: Sizing) -> dict[str, object]:
    def wire(address: object) -> str:
        return f"WIRE32({_number(str(address or '')):#010x}U)"

    linux, members = sizing.linux, sizing.members
    shares = (
        f"{{{e.frames_in}, {e.frames_out}, {sizing.depth(e)}, {int(e.may_cut_linux)}}}"
        for e in members
    )
    rules = (
        f"{{{wire(e.address)}, {e.first}, {e.last}, {PROTOCOLS[e.protocol]}, "
        f"{members.index(e.member)}}}"
        for e in sizing.rules
    )
    return {
        "DEVICE": f'"{sizing.given.device}"',
        "MAC": f"{sizing.mac:#014x}UL",
        "SUBNET": wire(sizing.interface.network.network_address),
        "NETMASK": wire(sizing.interface.netmask),
        "GATEWAY": wire(sizing.given.gateway),
        "BIT_RATE": f"{sizing.device.bit_rate or 0}L",
        "RX_RING": sizing.rx_ring,
        "TX_RING": sizing.tx_ring,
        "BUFFERS": sizing.buffers,
        "JOBS_PER_SECOND": f"{divide_up(NANOSECONDS, sizing.given.period_ns)}UL",
        "FRAMES_IN": sizing.frames_in,
        "FRAMES_OUT": sizing.frames_out,
        "ENCLAVES": len(sizing.enclaves),
        "SHARES": f"{{{', '.join(shares)}}}",
        "RULES": f"{{{', '.join((*rules, '{0}'))}}}",
        "CONGESTION_CUTS_LINUX": int(sizing.given.congestion == "drop-linux-too"),
        "LINUX_BYTES": sizing.link_bytes(linux) if linux else 0,
        "LINUX_ADDRESS": wire(linux and linux.address),
        "LINUX_HAS_THE_REST": int(bool(linux and not linux.given.ports)),
    }
