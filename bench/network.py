"""A shared NIC, against Linux's own driver on the same emulated NIC, as in CNA's Tables 1 and 2."""

import dataclasses
import json
import struct
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cable
from ringmaster import compiler
from ringmaster.backends.quick_image.image import build_image
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.base.host import cache_folder
from ringmaster.base.text import aligned
from ringmaster.plan.system import Plan
from ringmaster.tools.qemu import frames
from ringmaster.tools.qemu.workbench import kernel_modules

HERE = Path(__file__).resolve().parent
FOLDER = HERE.parent / "build/bench-network"
PROGRAMS = HERE / "programs/network"
LINUX, ENCLAVE = "10.0.2.15", "10.0.2.20"
TARGETS = {LINUX: 0.95, ENCLAVE: 0.98}
SHARES = {LINUX: 16, ENCLAVE: 48}
PERIOD = 2_500_000

_MAC = "02:52:0a:00:02:14"
# As in work.h.
_PORT, _LARGEST, _ACK_EVERY = 7000, 1472, 64
_FRAMES, _WINDOW, _ECHOES = 12_800, 256, 200


class Heard(NamedTuple):
    time: int
    world: str
    is_from_the_machine: bool
    kind: str
    number: int


class Results(NamedTuple):
    """Frames a second by direction and world, alone and at once, and round trips in nanoseconds."""

    alone: dict[tuple[str, str], float]
    at_once: dict[tuple[str, str], float]
    round_trip: dict[tuple[str, str], float]


def _plan(name: str, linux: Mapping[str, object], loading: str = "", **more: object) -> Plan:
    # The default would drop frames that have waited long for their share.
    script = "echo pfifo_fast >/proc/sys/net/core/default_qdisc; "
    script += f"{loading} ip link set eth0 address {_MAC} 2>/dev/null; ip link set eth0 up"
    script += f"; ip address add {LINUX}/24 dev eth0; sleep 0.3; /usr/libexec/ringmaster/work"
    work = {"source": str(PROGRAMS / "linux"), "command": ["sh", "-c", script]}
    system = {"format": 1, "name": "bench", "board": "qemu-virt-stage2", **more}
    system["linux"] = {**linux, "services": {"work": work}}
    (description := FOLDER / f"{name}.yaml").write_text(json.dumps(system))
    return compiler.make_plan(compiler.check(description))


def _shared(name: str, shares: Mapping[str, int]) -> Plan:
    network = {"device": "eth0", "core": 1, "period": f"{PERIOD}ns", "budget": "2200us"}
    network |= {"address": f"{ENCLAVE}/24", "linux": {"frames": shares[LINUX]}}
    enclaves = {}
    if ENCLAVE in shares:
        network["clients"] = {"work": {"frames": shares[ENCLAVE]}}
        times = {"period": f"{PERIOD}ns", "budget": "1500us", "memory": "64KiB"}
        enclaves["work"] = {"source": str(PROGRAMS / "enclave"), **times}
    linux = {"disable": ["fw-cfg", "virtio"]}
    return _plan(name, linux, networks={"lan": network}, enclaves=enclaves)


def _baseline(like: Plan) -> Plan:
    kernel = obtain_inputs(cache_folder(), FOLDER / "system.lock").folders["linux"]
    modules = dict(kernel_modules(kernel, ["virtio_mmio", "virtio_net"]))
    for name, data in modules.items():
        (FOLDER / f"{name}.ko").write_bytes(data)
    linux = {"disable": ["fw-cfg"], "accept_risk": ["virtio"]}
    files = {f"/lib/modules/{name}.ko": f"{name}.ko" for name in modules}
    plan = _plan(
        "baseline", {**linux, "files": files}, "".join(f"insmod {each};" for each in files)
    )
    return dataclasses.replace(plan, board=dataclasses.replace(plan.board, nics=like.board.nics))


class Peer:
    def __init__(self, line: cable.Cable) -> None:
        self._line = line
        self.experiments: list[tuple[str, Sequence[str]]] = []

    def _frame(self, world: str, kind: str, number: int = 0, size: int = 16) -> bytes:
        data = struct.pack("<c7xQ", kind.encode(), number)
        return self._line.frame_to(world, _PORT, data.ljust(size, b"\0"))

    def _hear(self) -> tuple[str, str]:
        while (packet := self._line.receive()).protocol != frames.UDP:
            pass
        return packet.source, chr(packet.payload[8])

    def begin(self, kind: str, worlds: Sequence[str]) -> None:
        """An echo from each marks the start in the capture, and leaves no address to be found."""
        for world in worlds:
            self._line.send_frames(self._frame(world, "E", len(self.experiments) + 1))
            while self._hear() != (world, "E"):
                pass
        self.experiments.append((kind, worlds))

    def have_sent(self, counts: Mapping[str, int]) -> None:
        self.begin("TX", list(counts))
        self._line.send_frames(*(self._frame(world, "T", n) for world, n in counts.items()))
        for _ in range(sum(counts.values())):
            self._hear()

    def have_received(self, counts: Mapping[str, int]) -> None:
        """It keeps a window full, so that the receiver neither waits nor drops any."""
        self.begin("RX", list(counts))
        data = {world: self._frame(world, "D", size=_LARGEST) for world in counts}
        left = Counter({world: count - _WINDOW for world, count in counts.items()})
        self._line.send_frames(*list(data.values()) * _WINDOW)
        for _ in range(sum(counts.values()) // _ACK_EVERY):
            if left[world := self._hear()[0]] > 0:
                left[world] -= _ACK_EVERY
                self._line.send_frames(*[data[world]] * _ACK_EVERY)

    def echo(self, world: str) -> None:
        self.begin("echoes", [world])
        for _ in range(_ECHOES):
            self._line.send_frames(self._frame(world, "E"))
            self._hear()
        self._line.send_frames(self._frame(world, "P", _ECHOES))
        while self._hear()[1] == "p":
            self._line.send_frames(self._frame(world, "p"))


def _experiments(capture: Path) -> Iterator[list[Heard]]:
    heard: list[Heard] = []
    number = 0
    for time, data in frames.captured(capture.read_bytes()):
        packet = frames.parsed(data).contents
        if not isinstance(packet, frames.Packet) or packet.protocol != frames.UDP:
            continue
        is_out = packet.source != cable.ADDRESS
        kind, value = struct.unpack_from("<c7xQ", packet.payload, 8)
        if kind == b"E" and value > number:
            yield from [heard] * bool(number)
            heard, number = [], value
        elif kind != b"E" or not value:
            world = packet.source if is_out else packet.destination
            heard.append(Heard(time, world, is_out, kind.decode(), value))
    yield heard


def _rates(heard: Sequence[Heard], worlds: Sequence[str], each_stands_for: int) -> Iterator[float]:
    """Over the middle four fifths of the time in which all are at work."""
    times = [[e.time for e in heard if e.is_from_the_machine and e.world == w] for w in worlds]
    start, end = max(own[0] for own in times), min(own[-1] for own in times)
    for own in times:
        inside = [each for each in own if abs(2 * each - start - end) <= 0.8 * (end - start)]
        later = sum(each > inside[0] for each in inside)
        yield later * each_stands_for * 1e9 / (inside[-1] - inside[0])


def _round_trips(heard: Sequence[Heard]) -> dict[str, float]:
    """The peer's own time between a request and its echo is the host's, and is taken out."""

    def total(kind: str) -> int:
        return sum(e.time if e.is_from_the_machine else -e.time for e in heard if e.kind == kind)

    return {"TX": (heard[-1].number + total("p")) / _ECHOES, "RX": total("E") / _ECHOES}


def _measure(plan: Plan, world: str, is_shared: bool = False) -> Results:
    image = build_image(plan, FOLDER / "out", FOLDER / "system.lock")
    capture, mac = plan.path.with_suffix(".pcap"), bytes.fromhex(_MAC.replace(":", ""))
    with cable.plugged_in(plan.board, image, mac, "it listens", capture) as line:
        peer = Peer(line)
        both = {each: _FRAMES * share // sum(SHARES.values()) for each, share in SHARES.items()}
        for counts in ({world: _FRAMES}, *[both] * is_shared):
            peer.have_sent(counts)
            peer.have_received(counts)
        peer.echo(world)
    results = Results({}, {}, {})
    for (kind, worlds), heard in zip(peer.experiments, _experiments(capture), strict=True):
        if kind == "echoes":
            results.round_trip.update({(way, world): t for way, t in _round_trips(heard).items()})
            continue
        rates = _rates(heard, worlds, 1 if kind == "TX" else _ACK_EVERY)
        table = results.at_once if worlds[1:] else results.alone
        table.update(zip(((kind, each) for each in worlds), rates, strict=True))
    return results


def _megabits(frames_per_second: float) -> str:
    return f"{frames_per_second * _LARGEST * 8 / 1e6:.1f}"


def main() -> int:
    FOLDER.mkdir(parents=True, exist_ok=True)
    linux_alone = _shared("linux", {LINUX: sum(SHARES.values())})
    baseline = _measure(_baseline(linux_alone), LINUX)
    ours = {LINUX: _measure(linux_alone, LINUX)}
    ours[ENCLAVE] = _measure(_shared("both", SHARES), ENCLAVE, is_shared=True)
    names, ways = {LINUX: "Linux", ENCLAVE: "enclave"}, ("TX", "RX")
    single: list[tuple[str, ...]] = [("alone", "way", "baseline", "ours", "ratio", "at least", "")]
    shared: list[tuple[str, ...]] = [("at once", "way", "Mbit/s", "its share", "ratio", "")]
    for world, way in ((world, way) for world in ours for way in ways):
        theirs, own = baseline.alone[way, LINUX], ours[world].alone[way, world]
        outcome = "met" if own / theirs >= TARGETS[world] else "MISSED"
        figures = _megabits(theirs), _megabits(own), f"{own / theirs:.3f}", str(TARGETS[world])
        single.append((f"{names[world]}, Mbit/s", way, *figures, outcome))
        share, rate = SHARES[world] * 1e9 / PERIOD, ours[ENCLAVE].at_once[way, world]
        outcome = "met" if round(rate / share, 2) >= 1 else "MISSED"
        shared.append(
            (names[world], way, _megabits(rate), _megabits(share), f"{rate / share:.2f}", outcome)
        )
    for world, way in ((world, way) for world in ours for way in ways):
        times = baseline.round_trip[way, LINUX], ours[world].round_trip[way, world]
        single.append(
            (
                f"{names[world]}, round trip in ms",
                way,
                *(f"{e / 1e6:.2f}" for e in times),
                "",
                "",
                "",
            )
        )
    print("\n".join([*aligned(single, 2), "", *aligned(shared, 2)]))
    return int(any(row[-1] == "MISSED" for row in (*single, *shared)))


if __name__ == "__main__":
    sys.exit(main())
