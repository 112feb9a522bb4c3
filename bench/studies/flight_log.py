"""Reads the format of examples/enclaves/drone/logger/sealed_log.h."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

RUN_SIZE, NUMBER_SIZE, SALT_SIZE, LENGTH_SIZE, TAG_SIZE = 16, 8, 16, 2, 16
HEADING_SIZE = RUN_SIZE + NUMBER_SIZE + SALT_SIZE


class AlteredLog(ValueError):
    pass


def unsealed(files: Iterable[bytes], key: bytes) -> list[str]:
    """One text for each start of the logger. The files may come in any order."""
    runs: dict[bytes, dict[int, bytes | None]] = defaultdict(dict)
    for stored in files:
        for number, text in _records(stored, key):
            run = runs[stored[:RUN_SIZE]]
            # After a failed write, a record may be in one file torn or whole, and in the next too.
            if run.get(number) is None:
                run[number] = text
    return [_joined(run) for run in runs.values()]


def _records(stored: bytes, key: bytes) -> Iterator[tuple[int, bytes | None]]:
    """With None for one that is cut short."""
    file = io.BytesIO(stored)
    heading = file.read(HEADING_SIZE)
    cipher = ChaCha20Poly1305(HKDF(SHA256(), 32, heading, b"flight log 1").derive(key))
    number = int.from_bytes(heading[RUN_SIZE:][:NUMBER_SIZE], "little")
    while length := file.read(LENGTH_SIZE):
        size = int.from_bytes(length, "little") + TAG_SIZE
        sealed, nonce = file.read(size), number.to_bytes(12, "little")
        try:
            yield number, cipher.decrypt(nonce, sealed, None) if len(sealed) == size else None
        except InvalidTag:
            raise AlteredLog(f"record {number} is not what the logger wrote there") from None
        number += 1


def _joined(run: dict[int, bytes | None]) -> str:
    text = b""
    for number in range(len(run)):
        if (record := run.get(number)) is None:
            raise AlteredLog(f"record {number} is {'cut short' if number in run else 'missing'}")
        text += record
    return text.decode()
