"""The ground station: a TLS server at the far end of the radio link."""

import ssl
import tempfile
from contextlib import suppress

from cryptography.hazmat.primitives.serialization import Encoding

from studies.keys import Keys


class GroundStation:
    def __init__(self, keys: Keys) -> None:
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.verify_mode = ssl.CERT_REQUIRED
        self._context.num_tickets = 0
        self._context.load_verify_locations(cadata=keys.planner.certificate())
        with tempfile.NamedTemporaryFile() as file:
            file.write(keys.ground.key(Encoding.PEM) + keys.ground.certificate(Encoding.PEM))
            file.flush()
            self._context.load_cert_chain(file.name)
        self.objectives: list[complex] = []
        self.reports = ""
        self._chunks = b""
        self._objectives_sent = 0
        self._start_session()

    def hear(self, data: bytes) -> bytes:
        """Takes the radio's chunks, and returns the answer."""
        self._chunks += data
        while self._chunks and len(self._chunks) > (size := self._chunks[0]):
            if size:
                self._received.write(self._chunks[1 : 1 + size])
            else:
                self._start_session()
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

    def _start_session(self) -> None:
        self._received, self._unsent = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._session = self._context.wrap_bio(self._received, self._unsent, server_side=True)
        self._objectives_sent = 0
