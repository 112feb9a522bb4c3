"""The ground station: a TLS server at the far end of the radio link."""

import ssl
import tempfile
from contextlib import suppress

from cryptography.hazmat.primitives.serialization import Encoding

from studies.keys import Identity, Keys


def _server(own: Identity, client: Identity) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.verify_mode = ssl.CERT_REQUIRED
    context.num_tickets = 0
    context.load_verify_locations(cadata=client.certificate())
    with tempfile.NamedTemporaryFile() as file:
        file.write(own.key(Encoding.PEM) + own.certificate(Encoding.PEM))
        file.flush()
        context.load_cert_chain(file.name)
    return context


class GroundStation:
    def __init__(self, keys: Keys, impostors: int = 0) -> None:
        """That many of the drone's first calls are answered in its name, with another key."""
        self._context = _server(keys.ground, keys.planner)
        self._impostors = [_server(Identity("ground"), keys.planner) for _ in range(impostors)]
        self.objectives: list[complex] = []
        self.reports = ""
        self._chunks = b""
        self._objectives_sent = 0
        self._start_session(self._context)

    def hear(self, data: bytes) -> bytes:
        """Takes the radio's chunks, and returns the answer."""
        self._chunks += data
        while self._chunks and len(self._chunks) > (size := self._chunks[0]):
            if size:
                self._received.write(self._chunks[1 : 1 + size])
            else:
                self._start_session(self._impostors.pop() if self._impostors else self._context)
            self._chunks = self._chunks[1 + size :]
        # After any failure, it is for the drone to call again.
        with suppress(ssl.SSLError):
            self._session.do_handshake()
            if news := list(enumerate(self.objectives))[self._objectives_sent :]:
                lines = (f"{number} {place.real} {place.imag}\n" for number, place in news)
                self._session.write("".join(lines).encode())
                self._objectives_sent = len(self.objectives)
            while text := self._session.read():
                self.reports += text.decode()
        return self._unsent.read()

    def _start_session(self, context: ssl.SSLContext) -> None:
        self._received, self._unsent = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._session = context.wrap_bio(self._received, self._unsent, server_side=True)
        self._objectives_sent = 0
