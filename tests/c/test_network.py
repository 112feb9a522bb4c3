"""A network's server and the SDK's UDP, on the host, with the settings that the composer gives."""

import errno
import random
import struct
import subprocess
from ipaddress import IPv4Address

import pytest

from ringmaster import compiler
from ringmaster.tools.qemu import frames
from ringmaster.tools.qemu.frames import ICMP, TCP, UDP, Arp, Packet, frame_of, icmp, udp
from support import ROOT, enclave, write_system

MOST_LINES = 992
SERVER = ROOT / "sdk/network/server"
SHARED, OWN, GATEWAY, PEER, FREE = (f"10.0.2.{n}" for n in (20, 21, 1, 2, 77))
MAC, PEERS_MAC = bytes.fromhex("02520a000214"), bytes.fromhex("020000000002")
A, B, C, LINUX = range(4)
CLIENTS = {
    "a": {"ports": ["udp/5000-5001"], "frames": 2, "may": ["cut-linux"]},
    "b": {"ports": ["tcp/5000", "udp/6000"], "frames": 3},
    "c": {"address": OWN, "frames": 1, "queue": 4, "may_fill": True},
}
LINUXES = {
    "any address": {},
    "the rest of the enclaves' address": {"address": SHARED},
    "two ports": {"ports": ["tcp/22", "udp/7000"]},
    "an address of its own": {"address": FREE},
}
TOTAL_IN, TOTAL_OUT, LINUXS_SHARE = 10, 15, 4


class Machine:
    def __init__(self, program, environment):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([program], env=environment, text=True, **pipes)
        self._answers()

    def _answers(self):
        lines = []
        while (line := self.process.stdout.readline()) != "\n":
            assert line, "the server has crashed"
            lines.append(line.split(" "))
        return [(int(number), bytes.fromhex(data)) for _, number, data in lines]

    def do(self, word, number=0, data=b""):
        print(word, number, data.hex(), file=self.process.stdin, flush=True)
        return self._answers()

    def job(self):
        return [frame for _, frame in self.do("job")]

    def read(self, client):
        return [frame for _, frame in self.do("read", client)]

    def arrive(self, *all_frames):
        for each in all_frames:
            self.do("arrive", 0, each)

    def send(self, client, *all_frames):
        for each in all_frames:
            self.do("send", client, each)

    def receivers(self, frame):
        self.arrive(frame)
        self.job()
        return [client for client in range(4) if self.read(client) == [frame]]

    def may_send(self, client, frame):
        self.send(client, frame)
        return frame[14:] in [each[14:] for each in self.job()]

    def meet(self, address=PEER, mac=PEERS_MAC):
        self.arrive(frame_of(MAC, mac, Arp(frames.ARP_REPLY, mac, address, MAC, OWN)))
        return self.job()

    def udp_send(self, data, port=5000, peer=PEER):
        ends = struct.pack("<IHH", int(IPv4Address(peer)), 9, port)
        return self.do("udp-send", 0, ends + data)[0][0]


@pytest.fixture(scope="module")
def programs():
    return {}


@pytest.fixture
def start(programs, tmp_path_factory):
    machines = []

    def built(linux, settings):
        folder = tmp_path_factory.mktemp("server")
        network = {"device": "eth0", "period": "10ms", "budget": "auto", "address": f"{SHARED}/24"}
        network |= {"gateway": GATEWAY, "clients": CLIENTS, **settings}
        network["linux"] = {"frames": LINUXS_SHARE, "queue": 32, **LINUXES[linux]}
        description = write_system(
            folder,
            {name: enclave() for name in CLIENTS},
            board="qemu-virt-stage2",
            linux={"disable": ["fw-cfg", "virtio"]},
            networks={"lan": network},
        )
        first, *_, server = compiler.make_plan(compiler.check(description)).enclaves
        for name, data in server.sources.files.items():
            (folder / name.rpartition("/")[2]).write_bytes(data)
        sources = [*(folder / each.name for each in SERVER.glob("*.c")), "tests/c/network_host.c"]
        flags = ["-g", "-O1", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-Iabi", f"-I{folder}"]
        flags += ["-Isdk/include", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
        command = [
            "gcc",
            *flags,
            *sources,
            "sdk/lib/link.c",
            "sdk/lib/udp.c",
            "-o",
            folder / "host",
        ]
        subprocess.run(command, cwd=ROOT, check=True)
        return folder / "host", first.env

    def started(linux="any address", **settings):
        if (key := repr((linux, settings))) not in programs:
            programs[key] = built(linux, settings)
        machines.append(Machine(*programs[key]))
        return machines[-1]

    yield started
    for each in machines:
        each.process.communicate()
        assert each.process.returncode == 0


def to(address, port, protocol=UDP, data=b"", **more):
    return frame_of(MAC, PEERS_MAC, Packet(protocol, PEER, address, udp(9, port, data), **more))


def out_of(address, port, protocol=UDP, data=b"", peer=PEER, **more):
    return frame_of(PEERS_MAC, MAC, Packet(protocol, address, peer, udp(port, 9, data), **more))


def owner(linux, address, protocol, port):
    """As the manual states it."""
    listed = {(UDP, 5000): A, (UDP, 5001): A, (TCP, 5000): B, (UDP, 6000): B}
    if linux == "two ports":
        listed |= {(TCP, 22): LINUX, (UDP, 7000): LINUX}
    if address == SHARED:
        return listed.get((protocol, port), LINUX if "rest" in linux else None)
    return C if address == OWN else None if linux == "two ports" else LINUX


@pytest.mark.parametrize("linux", LINUXES)
def test_each_port_has_one_client_that_gets_its_frames_and_may_send_from_it(start, linux):
    machine = start(linux)
    machine.meet()
    for address in (SHARED, OWN, FREE, GATEWAY, "10.0.2.99"):
        for protocol, port in (
            (p, n) for p in (TCP, UDP) for n in (22, 4999, 5000, 5001, 5002, 6000, 7000)
        ):
            client = owner(linux, address, protocol, port)
            pinned = LINUXES[linux].get("address", address)
            may_not = client == LINUX and (address != pinned or address == GATEWAY)
            senders = [n for n in range(4) if machine.may_send(n, out_of(address, port, protocol))]

            assert machine.receivers(to(address, port, protocol)) == [client] * (client is not None)
            assert senders == [client] * (client is not None and not may_not), (address, port)


def error_about(frame):
    """What the receiver of that frame would answer."""
    parsed = frames.parsed(frame)
    ends = parsed.contents.destination, parsed.contents.source
    error = Packet(ICMP, *ends, icmp(frames.UNREACHABLE, 0, frame[14:42]))
    return frame_of(parsed.source, parsed.destination, error)


def changed(frame, offset, data):
    return frame[:offset] + data + frame[offset + len(data) :]


def test_linux_has_no_way_to_pass_for_an_enclave_on_the_address_that_they_share(start):
    machine, honest = start("the rest of the enclaves' address"), out_of(SHARED, 7, data=bytes(20))
    arp = Arp(frames.ARP_REPLY, MAC, SHARED, PEERS_MAC, PEER)
    forged = {
        "another MAC address": changed(honest, 6, PEERS_MAC),
        "a VLAN's tag": honest[:12] + bytes.fromhex("81000000") + out_of(SHARED, 5000)[12:],
        "a pause frame": changed(honest, 12, b"\x88\x08"),
        "a port behind options": changed(changed(honest, 14, b"\x46"), 38, (5000).to_bytes(2)),
        "a header that is too short": changed(honest, 14, b"\x44"),
        "a first fragment": out_of(SHARED, 7, is_fragment=True),
        "a later fragment": changed(honest, 20, b"\x00\x01"),
        "a length past the end": changed(honest, 16, (200).to_bytes(2)),
        "a length that leaves the port out": changed(honest, 16, (20).to_bytes(2)),
        "a packet for a router to bring back": out_of(SHARED, 7, peer=OWN),
        "an error about an enclave's packet": error_about(to(SHARED, 5000)),
        "the same, from its own address": changed(
            error_about(to(OWN, 1)), 26, bytes([10, 0, 2, 20])
        ),
        "ARP for an enclave's address": frame_of(PEERS_MAC, MAC, arp._replace(sender=OWN)),
        "ARP for the gateway": frame_of(PEERS_MAC, MAC, arp._replace(sender=GATEWAY)),
        "ARP with another MAC address": frame_of(
            PEERS_MAC, MAC, arp._replace(sender_mac=PEERS_MAC)
        ),
    }
    allowed = (
        honest,
        frame_of(PEERS_MAC, MAC, arp),
        error_about(to(SHARED, 7)),
        out_of("0.0.0.0", 68),
    )

    assert [what for what, frame in forged.items() if machine.may_send(LINUX, frame)] == []
    assert all(machine.may_send(LINUX, each) for each in allowed)
    assert struct.unpack_from("<Q", machine.do("dump", LINUX)[0][1], 24) == (len(forged),)


def test_what_only_quotes_or_continues_an_enclaves_packet_does_not_reach_linux(start):
    machine = start("the rest of the enclaves' address")
    brought_back = frame_of(MAC, PEERS_MAC, Packet(UDP, OWN, FREE, udp(1, 2, b"")))

    assert machine.receivers(error_about(out_of(SHARED, 6000))) == [B]
    assert machine.receivers(error_about(out_of(SHARED, 7))) == [LINUX]
    assert machine.receivers(changed(to(SHARED, 7), 20, b"\x00\x01")) == []
    assert machine.receivers(changed(to(OWN, 7), 20, b"\x00\x01")) == [C]
    assert machine.receivers(brought_back) == []
    assert machine.receivers(changed(to(SHARED, 7), 0, PEERS_MAC)) == []


def test_no_byte_of_an_enclaves_frame_is_left_in_what_linux_gets_or_sends(start):
    machine, chance = start(), random.Random(1)
    machine.meet()
    for _ in range(150):
        secret = b"\xa5" * chance.randrange(1, 1473)
        plain = bytes(chance.randrange(1473))
        machine.send(A, out_of(SHARED, 5000, data=secret))
        machine.send(LINUX, own := out_of(FREE, 7, data=plain))
        machine.arrive(to(SHARED, 5000, data=secret), coming := to(FREE, 7, data=plain))

        assert own in machine.job()
        assert (len(machine.read(A)), machine.read(LINUX)) == (1, [coming])
    assert b"\xa5" * 3 not in machine.do("dump", LINUX)[0][1]


def sender_of(frame):
    packet = frames.parsed(frame).contents
    return owner("any address", packet.source, packet.protocol, int.from_bytes(packet.payload[:2]))


def test_each_client_has_its_share_of_a_job_and_what_is_unused_is_lent(start):
    machine, ends = start(), {A: (SHARED, 5000), B: (SHARED, 6000), C: (OWN, 1), LINUX: (FREE, 7)}
    machine.meet()

    machine.send(LINUX, *[out_of(FREE, 7)] * 32)
    machine.arrive(*[to(FREE, 7)] * 30)
    assert (len(machine.job()), len(machine.read(LINUX))) == (TOTAL_OUT, TOTAL_IN)

    for client, end in list(ends.items())[:LINUX]:
        machine.send(client, *[out_of(*end)] * 4)
        machine.arrive(*[to(*end)] * 4)
    senders = [sender_of(each) for each in machine.job()]
    assert [len(machine.read(each)) for each in ends] == [2, 3, 1, LINUXS_SHARE]
    assert senders[:10] == [A] * 2 + [B] * 3 + [C] + [LINUX] * LINUXS_SHARE
    assert senders[10:] == [A, A, B, C, C]


def test_an_enclave_has_its_frames_in_the_next_job_whatever_linux_writes(start):
    machine, chance = start(), random.Random(2)
    machine.meet()
    for number in range(400):
        for _ in range(4):
            offset = chance.choice([*range(0, 96, 8), 128 + 1536 * chance.randrange(64)])
            value = chance.choice([chance.getrandbits(64), chance.randrange(70), 2**64 - 1])
            machine.do("poke", LINUX, struct.pack("<IQ", offset, value))
        machine.send(LINUX, out_of(FREE, 7), chance.randbytes(chance.randrange(1515)))
        data = [number.to_bytes(2) + bytes([n]) for n in range(2)]
        machine.arrive(*[to(FREE, 7)] * 20, *(coming := [to(SHARED, 5000, data=e) for e in data]))
        machine.send(A, *(going := [out_of(SHARED, 5000, data=each) for each in data]))

        wire = machine.job()

        assert (wire[:2], machine.read(A)) == (going, coming)
        assert len(wire) <= TOTAL_OUT


def test_mutated_frames_reach_one_client_at_most_and_never_cross_to_an_enclaves_port(start):
    machine, chance = start("the rest of the enclaves' address"), random.Random(3)
    arp = frame_of(PEERS_MAC, MAC, Arp(frames.ARP_REQUEST, MAC, SHARED, bytes(6), PEER))
    seeds = [out_of(SHARED, 5002, data=bytes(30)), error_about(to(SHARED, 5002)), arp]
    seeds += [to(SHARED, 5002, data=bytes(30)), error_about(out_of(SHARED, 5002))]
    passed = 0
    for _ in range(1500):
        frame = bytearray(chance.choice(seeds))
        for _ in range(chance.randrange(1, 4)):
            frame[chance.randrange(12, len(frame))] ^= 1 << chance.randrange(8)
        frame = bytes(frame[: chance.choice([len(frame), chance.randrange(len(frame))])])
        packet = frames.parsed(frame).contents
        ports = (
            struct.unpack("!2H", packet.payload[:4].ljust(4))
            if isinstance(packet, Packet)
            else None
        )
        receivers = machine.receivers(frame)
        if (may_send := machine.may_send(LINUX, frame)) and ports:
            assert owner("rest", packet.source, packet.protocol, ports[0]) == LINUX
        if LINUX in receivers and ports:
            assert owner("rest", packet.destination, packet.protocol, ports[1]) == LINUX
        assert len(receivers) <= 1
        passed += may_send + bool(receivers)
    assert passed > 300


@pytest.mark.parametrize(
    ("congestion", "while_full"), [("drop-own", [LINUX]), ("drop-linux-too", [])]
)
def test_a_full_queue_costs_linux_its_frames_only_under_the_papers_rule(
    start, congestion, while_full
):
    machine = start(**{"congestion": congestion} if while_full == [] else {})
    machine.arrive(*[to(OWN, 1, data=bytes([n])) for n in range(5)])
    machine.job()

    machine.arrive(to(FREE, 7))
    machine.job()
    assert [LINUX] * len(machine.read(LINUX)) == while_full
    assert [each[-1] for each in machine.read(C)] == [0, 1, 2, 3]
    assert struct.unpack_from("<Q", machine.do("dump", C)[0][1], 16) == (1,)
    assert machine.receivers(to(FREE, 7)) == [LINUX]


def test_only_a_client_with_the_right_cuts_linux_off(start):
    machine = start()

    def has_the_network():
        return machine.may_send(LINUX, out_of(FREE, 7)), machine.receivers(to(FREE, 7)) == [LINUX]

    machine.do("poke", B, struct.pack("<II", 84, 1))
    assert has_the_network() == (True, True)
    machine.do("cut", 1)
    assert has_the_network() == (False, False)
    assert machine.receivers(to(SHARED, 5000)) == [A]
    machine.do("cut", 0)
    assert machine.job() == [], "what it sent while it was cut off"
    assert has_the_network() == (True, True)


def test_the_server_answers_arp_for_the_enclaves_alone(start):
    machine = start()
    for address, is_answered in ((SHARED, True), (OWN, True), (FREE, False), (GATEWAY, False)):
        request = Arp(frames.ARP_REQUEST, PEERS_MAC, PEER, bytes(6), address)
        reply = frame_of(PEERS_MAC, MAC, Arp(frames.ARP_REPLY, MAC, address, PEERS_MAC, PEER))
        machine.arrive(frame_of(frames.EVERYONE, PEERS_MAC, request))

        assert machine.job() == [reply] * is_answered
        assert len(machine.read(LINUX)) == (not is_answered)


@pytest.mark.parametrize(("peer", "hop"), [(PEER, PEER), ("192.0.2.7", GATEWAY)])
def test_a_frame_waits_for_its_next_hop_and_holds_no_other_up(start, peer, hop):
    machine, other = start(), out_of(SHARED, 5000, peer=FREE)
    machine.meet(FREE)
    machine.send(A, first := out_of(SHARED, 5000, peer=peer), other)

    request, sent = machine.job()
    later = [frame for _ in range(60) for frame in machine.job()]
    asked = [frames.parsed(frame).contents for frame in (request, *later)]
    assert sent == other
    assert [(each.sender, each.target) for each in asked] == [(SHARED, hop)] * 3
    assert machine.meet(hop) == [first]


def test_no_client_pushes_anothers_next_hop_out(start):
    machine, frame = start(address=f"{SHARED}/16"), out_of(SHARED, 6000)
    machine.meet()
    for _ in range(5):
        machine.send(A, out_of(SHARED, 5000, peer="10.0.6.2"))
        machine.send(B, frame)

        assert frame in machine.job()


def test_an_absent_host_keeps_no_other_from_being_asked_for(start):
    machine = start()
    machine.send(A, out_of(SHARED, 5000, peer=FREE), out_of(SHARED, 5000))

    assert [frames.parsed(each).contents.target for each in machine.job()] == [FREE, PEER]


def test_it_learns_nothing_from_arp_that_has_come_back(start):
    machine, frame = start(), out_of(SHARED, 5000)
    machine.meet()
    machine.meet(mac=MAC)
    machine.send(A, frame)

    assert machine.job() == [frame]


def test_a_next_hop_is_asked_for_again_and_its_old_address_serves_meanwhile(start):
    machine, frame, new = start(), out_of(SHARED, 5000), bytes.fromhex("020000000009")
    machine.meet()
    for _ in range(30 * 100):
        machine.job()
    machine.send(A, frame)

    assert machine.job() == [frame]
    assert frames.parsed(*machine.job()).contents.target == PEER
    assert machine.meet(mac=new) == []
    machine.send(A, frame)
    assert machine.job() == [new + frame[6:]]


@pytest.mark.parametrize(
    ("peer", "mac"), [("10.0.2.255", "ffffffffffff"), ("239.129.2.3", "01005e010203")]
)
def test_a_frame_to_a_group_needs_no_arp(start, peer, mac):
    machine = start()
    machine.send(A, out_of(SHARED, 5000, peer=peer))

    assert [each[:6].hex() for each in machine.job()] == [mac]


def udp_checksum(packet):
    ends = IPv4Address(packet.source).packed + IPv4Address(packet.destination).packed
    return frames.checksum(ends + struct.pack("!HH", UDP, len(packet.payload)) + packet.payload)


def test_the_sdks_datagrams_are_well_formed_at_every_length(start):
    machine, chance = start(), random.Random(4)
    machine.meet()
    for size in (*range(70), 1471, 1472):
        data = chance.randbytes(size)
        assert machine.udp_send(data) == 0
        (frame,) = machine.job()
        packet = frames.parsed(frame).contents

        assert (packet.payload[:6], packet.payload[8:]) == (udp(5000, 9, data)[:6], data)
        assert frames.checksum(frame[14:34]) == udp_checksum(packet) == bytes(2)


def test_the_sdk_refuses_what_could_not_be_sent(start):
    machine = start()

    assert machine.udp_send(bytes(1473)) == -errno.EMSGSIZE
    assert machine.udp_send(b"", port=6000) == -errno.EACCES
    assert start(gateway=None).udp_send(b"", peer="192.0.2.7") == -errno.ENETUNREACH
    assert [machine.udp_send(b"") for _ in range(33)] == [0] * 32 + [-errno.EAGAIN]


def test_the_sdk_gives_only_intact_datagrams_and_answers_pings(start):
    machine, plain = start(), to(SHARED, 5001, data=b"whole")
    summed = changed(plain, 40, udp_checksum(frames.parsed(plain).contents))
    ping = frame_of(
        MAC, PEERS_MAC, Packet(ICMP, PEER, SHARED, icmp(frames.PING_REQUEST, 1, b"odd"))
    )
    damaged = changed(summed, 42, b"W"), changed(plain, 22, b"\x01"), changed(plain, 38, b"\xff")
    machine.meet()
    machine.arrive(*damaged, changed(plain, 38, b"\0\x07"), ping, summed, plain + bytes(9))
    machine.job()

    ends = struct.pack("<IHH", int(IPv4Address(PEER)), 9, 5001)
    assert machine.do("udp-receive", 6) == [(5, ends + b"whole\0")]
    assert machine.do("udp-receive", 2) == [(5, ends + b"wh")]
    assert machine.do("udp-receive", 0)[0][0] == -errno.EAGAIN
    assert frames.parsed(*machine.job()).contents.payload == icmp(frames.PING_REPLY, 1, b"odd")


@pytest.mark.parametrize("driver", ["virtio-net", "imx-fec"])
def test_the_server_with_one_driver_is_no_longer_than_the_papers_trusted_code(driver):
    """Comments and blank lines count too."""
    headers = (ROOT / f"abi/ringmaster/abi/{name}.h" for name in ("frames", "network"))
    files = [*SERVER.iterdir(), *(SERVER.parent / driver).iterdir(), *headers]
    lines = sum(each.read_text().count("\n") for each in files)
    print(lines, "lines")

    assert lines <= MOST_LINES
