"""The few kinds of Ethernet frame that our own hosts on an emulated cable write and read."""

import struct
from collections.abc import Iterator
from ipaddress import IPv4Address
from typing import NamedTuple

IPV4, ARP, IPV6 = 0x0800, 0x0806, 0x86DD
ICMP, TCP, UDP = 1, 6, 17
ARP_REQUEST, ARP_REPLY = 1, 2
PING_REPLY, UNREACHABLE, PING_REQUEST = 0, 3, 8
EVERYONE = b"\xff" * 6
LONGEST_FRAME, LARGEST_DATAGRAM = 1514, 1472
HEADERS = 42
"""The bytes before the data of a datagram or a ping."""

_ETHERNET = struct.Struct("!6s6sH")
_ARP = struct.Struct("!HHBBH6s4s6s4s")
_IPV4 = struct.Struct("!BBHHHBBH4s4s")
_PCAP_FILE, _PCAP_RECORD = 24, struct.Struct("=4I")


class Arp(NamedTuple):
    operation: int
    sender_mac: bytes
    sender: str
    target_mac: bytes
    target: str


class Packet(NamedTuple):
    protocol: int
    source: str
    destination: str
    payload: bytes
    is_fragment: bool = False


class Frame(NamedTuple):
    destination: bytes
    source: bytes
    type: int
    contents: Arp | Packet | None


def checksum(data: bytes) -> bytes:
    """The sum of 16-bit words with carry is the whole number's remainder."""
    total = int.from_bytes(data + bytes(len(data) % 2))
    return (0xFFFF - (total % 0xFFFF or (total and 0xFFFF))).to_bytes(2)


def icmp(kind: int, identifier: int, data: bytes) -> bytes:
    rest = struct.pack("!HH", identifier, 0) + data
    return bytes([kind, 0]) + checksum(bytes([kind, 0]) + rest) + rest


def udp(source: int, destination: int, data: bytes) -> bytes:
    return struct.pack("!4H", source, destination, 8 + len(data), 0) + data


def packed(packet: Packet) -> bytes:
    ends = IPv4Address(packet.source).packed, IPv4Address(packet.destination).packed
    size = _IPV4.size + len(packet.payload)
    header = _IPV4.pack(0x45, 0, size, 0, packet.is_fragment << 13, 64, packet.protocol, 0, *ends)
    return header[:10] + checksum(header) + header[12:] + packet.payload


def frame_of(destination: bytes, source: bytes, contents: Arp | Packet) -> bytes:
    if isinstance(contents, Packet):
        return _ETHERNET.pack(destination, source, IPV4) + packed(contents)
    operation, sender_mac, sender, target_mac, target = contents
    ends = sender_mac, IPv4Address(sender).packed, target_mac, IPv4Address(target).packed
    return _ETHERNET.pack(destination, source, ARP) + _ARP.pack(1, IPV4, 6, 4, operation, *ends)


def parsed(data: bytes) -> Frame:
    """What is too short is taken to end in zeros."""
    data = data.ljust(HEADERS, b"\0")
    destination, source, kind = _ETHERNET.unpack_from(data)
    contents: Arp | Packet | None = None
    if kind == ARP:
        *_, operation, sender_mac, sender, target_mac, target = _ARP.unpack_from(
            data, _ETHERNET.size
        )
        contents = Arp(
            operation, sender_mac, str(IPv4Address(sender)), target_mac, str(IPv4Address(target))
        )
    elif kind == IPV4:
        first, _, size, _, fragment, _, protocol, _, start, end = _IPV4.unpack_from(
            data, _ETHERNET.size
        )
        payload = data[_ETHERNET.size :][first % 16 * 4 : size]
        ends = str(IPv4Address(start)), str(IPv4Address(end))
        contents = Packet(protocol, *ends, payload, bool(fragment & 0x3FFF))
    return Frame(destination, source, kind, contents)


def on_a_stream(frame: bytes) -> bytes:
    """As QEMU's sockets carry it."""
    return len(frame).to_bytes(4) + frame


def take_frames(stream: bytearray) -> Iterator[bytes]:
    """Removes each whole one from what has been read of such a socket."""
    while len(stream) >= 4 and len(stream) >= (end := 4 + int.from_bytes(stream[:4])):
        frame = bytes(stream[4:end])
        del stream[:end]
        yield frame


def captured(pcap: bytes) -> Iterator[tuple[int, bytes]]:
    """Each frame of QEMU's `filter-dump`, after its time in nanoseconds of the machine's clock."""
    at = _PCAP_FILE
    while at + _PCAP_RECORD.size <= len(pcap):
        seconds, microseconds, size, _ = _PCAP_RECORD.unpack_from(pcap, at)
        at += _PCAP_RECORD.size + size
        yield (seconds * 10**6 + microseconds) * 1000, pcap[at - size : at]
