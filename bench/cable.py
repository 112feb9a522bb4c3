"""A host at the other end of an emulated NIC's cable, for UDP."""

import dataclasses
import socket
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from ringmaster.backends.quick_image.image import Image
from ringmaster.plan.board import BoardPlan
from ringmaster.tools.qemu import frames
from ringmaster.tools.qemu.frames import Arp, Packet
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot
from ringmaster.tools.qemu.nics import capture_options
from ringmaster.tools.qemu.wires import Wire

ADDRESS, PORT = "10.0.2.2", 9000
MAC = bytes.fromhex("026400000001")
_PATIENCE = 240


class Cable:
    def __init__(self, line: socket.socket, mac: bytes) -> None:
        self._line, self._mac, self._stream = line, mac, bytearray()

    def send_frames(self, *all_frames: bytes) -> None:
        self._line.sendall(b"".join(map(frames.on_a_stream, all_frames)))

    def frame_to(self, address: str, port: int, data: bytes) -> bytes:
        packet = Packet(frames.UDP, ADDRESS, address, frames.udp(PORT, port, data))
        return frames.frame_of(self._mac, MAC, packet)

    def receive(self) -> Packet:
        """The next IPv4 packet for this host. It answers ARP meanwhile."""
        while True:
            for data in frames.take_frames(self._stream):
                match frames.parsed(data).contents:
                    case Packet(destination=address) as packet if address == ADDRESS:
                        return packet
                    case Arp(frames.ARP_REQUEST, mac, sender, _, target) if target == ADDRESS:
                        reply = Arp(frames.ARP_REPLY, MAC, ADDRESS, mac, sender)
                        self.send_frames(frames.frame_of(mac, MAC, reply))
            if not (data := self._line.recv(1 << 18)):
                raise RuntimeError("the machine has stopped")
            self._stream += data


@contextmanager
def plugged_in(
    board: BoardPlan, image: Image, mac: bytes, ready: str, capture: Path
) -> Iterator[Cable]:
    """Yields once a console has shown `ready`. Both are kept beside the capture."""
    console, is_ready, is_done = bytearray(), threading.Event(), threading.Event()
    (nic,) = board.nics

    def show(text: bytes) -> None:
        console.extend(text)
        if ready.encode() in console:
            is_ready.set()

    def run(path: Path) -> None:
        quick = dataclasses.replace(image, kernel_args=(*QUICK_BOOT, *image.kernel_args))
        options, wires = capture_options(board, nic.network, capture), [Wire(nic.network, path)]
        try:
            boot(board, quick, show, None, _PATIENCE, wires=wires, options=options, stop=is_done)
        finally:
            capture.with_suffix(".console").write_bytes(console)
            is_ready.set()

    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(f"{folder}/cable", family=socket.AF_UNIX) as listener,
        ThreadPoolExecutor() as pool,
    ):
        listener.settimeout(_PATIENCE)
        machine = pool.submit(run, Path(folder, "cable"))
        try:
            with listener.accept()[0] as line:
                is_ready.wait()
                yield Cable(line, mac)
        finally:
            is_done.set()
        machine.result()
