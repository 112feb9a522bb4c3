"""Reads the format of examples/enclaves/drone/logger/sealed_log.h."""

import io
from itertools import count

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

SALT_SIZE, LENGTH_SIZE, TAG_SIZE = 32, 2, 16


class AlteredLog(ValueError):
    pass


def unsealed(stored: bytes, key: bytes) -> str:
    file, text = io.BytesIO(stored), b""
    cipher = ChaCha20Poly1305(HKDF(SHA256(), 32, file.read(SALT_SIZE), b"flight log 1").derive(key))
    for number in count():
        if not (length := file.read(LENGTH_SIZE)):
            break
        size = int.from_bytes(length, "little") + TAG_SIZE
        if len(sealed := file.read(size)) < size:
            raise AlteredLog(f"record {number} is cut short")
        try:
            text += cipher.decrypt(number.to_bytes(12, "little"), sealed, None)
        except InvalidTag:
            raise AlteredLog(f"record {number} is not what the logger wrote there") from None
    return text.decode()
