"""A NIC that enclaves and Linux share."""

import re
from ipaddress import IPv4Address, IPv4Interface
from typing import Annotated, Literal

from ringmaster.base.diagnostics import BadInput, Rule
from ringmaster.model.fields import (
    Budget,
    Name,
    Scalar,
    Section,
    Text,
    host_path,
    integer,
    optional,
    required,
)
from ringmaster.model.periodic import Periodic

BAD_ADDRESS = Rule(
    "bad-address",
    "An address or a port of a network is malformed, or no host could have it there.",
    "A network's `address` has the length of its prefix, and every other address is in that "
    "subnet. Only IPv4 is shared.",
    "write them as in `address: 192.168.1.20/24`, `gateway: 192.168.1.1` and `ports: [udp/5000]`",
    "board: qemu-virt-stage2\nlinux: {disable: [fw-cfg, virtio]}\nnetworks: {lan: {\n"
    "    device: eth0, period: 1ms, budget: auto, address: 10.0.2.20, linux: {frames: 4}}}",
)

_ADDRESS = r"[0-9]{1,3}(\.[0-9]{1,3}){3}"
_MAC = "[0-9A-Fa-f]{2}([:-][0-9A-Fa-f]{2}){5}"
_PORTS = "(tcp|udp)/([0-9]{1,5})(?:-([0-9]{1,5}))?"
LONGEST_QUEUE = 4096


def _address(text: str) -> str:
    try:
        return str(IPv4Address(text))
    except ValueError:
        remedy = "write it as in `192.168.1.21`, with no prefix and no leading zeros"
        raise BadInput(BAD_ADDRESS, f"`{text}` is not an IPv4 address", remedy) from None


def _interface(text: str) -> str:
    address, _, prefix = text.partition("/")
    remedy = "write it as in `192.168.1.20/24`, with a prefix of 8 to 30 bits"
    try:
        interface = IPv4Interface(text)
    except ValueError:
        raise BadInput(BAD_ADDRESS, f"`{text}` is not an IPv4 address", remedy) from None
    if not prefix or not 8 <= interface.network.prefixlen <= 30:
        raise BadInput(BAD_ADDRESS, f"`{text}` doesn't give a subnet for {address}", remedy)
    return str(interface)


def _mac(text: str) -> str:
    digits = re.sub("[:-]", "", text)
    if not re.fullmatch(_MAC, text) or int(digits[:2], 16) & 1 or not int(digits, 16):
        remedy = "write it as in `02:00:5e:10:00:01`, with an even first byte"
        raise BadInput(BAD_ADDRESS, f"`{text}` is not a NIC's MAC address", remedy)
    return text.lower().replace("-", ":")


def port_range(text: str) -> tuple[str, int, int]:
    """The protocol, and the first and last ports."""
    if found := re.fullmatch(_PORTS, text):
        first, last = int(found[2]), int(found[3] or found[2])
        if 0 < first <= last < 1 << 16:
            return found[1], first, last
    remedy = "write `udp/5000` or `tcp/8000-8009`, with numbers from 1 to 65535"
    raise BadInput(BAD_ADDRESS, f"`{text}` is not a protocol and a port", remedy)


def _ports(text: str) -> str:
    port_range(text)
    return text


def _text_like(pattern: str) -> dict[str, str]:
    return {"type": "string", "pattern": f"^{pattern}$"}


Address = Annotated[str, Scalar(_address, _text_like(_ADDRESS))]
Ports = Annotated[str, Scalar(_ports, _text_like(_PORTS))]


class LinuxShare(Section):
    """Linux's share of a network."""

    frames: Annotated[int, integer(1, 256)] = required(
        "The frames that it is guaranteed in each of the network's periods, in each direction."
    )
    address: Address | None = optional(
        None,
        "The only IPv4 address that it may send from. With neither this nor `ports`, it may take "
        "any that is free, as by DHCP.",
    )
    ports: tuple[Ports, ...] = optional(
        (), "All that it has, on `address` or else the network's, as `tcp/22` or `udp/6000-6009`."
    )
    queue: Annotated[int, integer(4, LONGEST_QUEUE)] | None = optional(
        None, "The frames that can wait in each direction: by default 256."
    )


class NetworkClient(LinuxShare):
    """An enclave's share of a network."""

    address: Address | None = optional(None, "An address of its own, in place of the network's.")
    ports: tuple[Ports, ...] = optional(
        (),
        "All that it has of its address, as `udp/5000` or `tcp/8000-8009`. Without the key, it has "
        "every port that no other client has.",
    )
    queue: Annotated[int, integer(1, LONGEST_QUEUE)] | None = optional(
        None, "The frames that can wait in each direction: by default, enough."
    )
    may_fill: bool = optional(False, "Whether a `queue` that can run out is accepted.")
    direction: Literal["both", "in", "out"] = optional(
        "both", "With `in` it only receives, and with `out` it only sends."
    )
    may: tuple[Literal["cut-linux"], ...] = optional((), "What it may do to the network.")


class Network(Periodic):
    """A NIC of the secure world's, whose server is an enclave with the network's name."""

    device: Text = required("One of the board's devices that has `frame_costs`.")
    budget: Budget = required(
        "The server's processor time in each period. What the shares leave of it goes to a longer "
        "ring in the NIC. With `auto`, that holds four times the shares."
    )
    address: Annotated[str, Scalar(_interface, _text_like(_ADDRESS + "/[0-9.]+"))] = required(
        "The address of each enclave that has no other, with the subnet, as `192.168.1.20/24`."
    )
    gateway: Address | None = optional(None, "The enclaves' way out of the subnet.")
    mac: Annotated[str, Scalar(_mac, _text_like(_MAC))] | None = optional(
        None, "The MAC address of all its clients: by default 02:52, and then `address`."
    )
    clients: dict[Name, NetworkClient] = optional({}, "The enclaves that use it, by name.")
    linux: LinuxShare | None = optional(None, "With this, Linux has an interface on it.")
    congestion: Literal["drop-own", "drop-linux-too"] = optional(
        "drop-own", "Whose frames are dropped as they arrive, while an enclave's queue is full."
    )
    source: Annotated[str, host_path("the path of a folder")] = optional(
        "", "A folder with your own driver for the NIC, relative to the file that names it."
    )
