"""A program with its maker's signature behind it, as abi/ringmaster/abi/update.h describes."""

import struct
from typing import NamedTuple

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from ringmaster.features.updates import MAGIC

_SIGNED = struct.Struct("<16s32sQ")
_NUMBER_SIZE = 32
TRAILER_SIZE = _SIGNED.size + 2 * _NUMBER_SIZE


class UpdateFile(NamedTuple):
    program: bytes
    target: bytes
    version: int

    @classmethod
    def parse(cls, data: bytes) -> "UpdateFile | None":
        """It doesn't check the signature."""
        program, trailer = data[:-TRAILER_SIZE], data[-TRAILER_SIZE:]
        if not program or not trailer.startswith(MAGIC):
            return None
        return cls(program, *_SIGNED.unpack_from(trailer)[1:])

    def signed_by(self, key: ec.EllipticCurvePrivateKey) -> bytes:
        signed = self.program + _SIGNED.pack(MAGIC, self.target, self.version)
        numbers = utils.decode_dss_signature(key.sign(signed, ec.ECDSA(hashes.SHA256())))
        return signed + b"".join(each.to_bytes(_NUMBER_SIZE) for each in numbers)
