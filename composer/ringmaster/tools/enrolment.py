"""Gives a device its secret. docs/vault.md has the format, which the secure OS's vault.c reads."""

import hashlib
import secrets
import struct
from pathlib import Path

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.kdf.concatkdf import ConcatKDFHash

from ringmaster.base.errors import UsageError
from ringmaster.base.limits import abi_constant
from ringmaster.base.output import replace_file
from ringmaster.base.text import visible
from ringmaster.features.vault.analysis import GENERATION_TAG, SECRET_TAGS

VAULT_FILE, KEY_FILE = "vault.bin", "device.pub"

_SECRET = struct.Struct(f"<{len(SECRET_TAGS)}Q")
_ALL_BITS = 2**64 - 1
_FIRST_GENERATION = 2  # the first sector has the even ones
_NO_NAME_OR_LABEL = bytes(
    abi_constant("smc.h", "RM_LONGEST_NAME") + abi_constant("syscalls.h", "RM_CHUNK")
)


def _public_key(secret: bytes) -> ec.EllipticCurvePublicKey:
    scalar = ConcatKDFHash(hashes.SHA256(), 32, _NO_NAME_OR_LABEL).derive(secret)
    return ec.derive_private_key(int.from_bytes(scalar), ec.SECP256R1()).public_key()


def _vault(secret: bytes, size: int) -> bytes:
    counters = (
        *zip(SECRET_TAGS, _SECRET.unpack(secret), strict=True),
        (GENERATION_TAG, _FIRST_GENERATION),
    )
    records = (struct.pack("<4Q", t, v, t ^ _ALL_BITS, v ^ _ALL_BITS) for t, v in counters)
    return b"".join(records).ljust(size, b"\xff")


def vault_of_a_drill(size: int) -> bytes:
    """Always the same, so that its runs repeat."""
    return _vault(hashlib.sha256(b"drill").digest(), size)


def enrol(folder: Path, size: int) -> None:
    """Writes a new device's vault, and the public key with which it attests."""
    if (folder / VAULT_FILE).exists():
        message = visible(f"{folder} has a device already, whose secret this would destroy")
        raise UsageError(message, "give each device a folder of its own")
    secret = secrets.token_bytes(_SECRET.size)
    form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    public = _public_key(secret).public_bytes(*form)
    folder.mkdir(parents=True, exist_ok=True)
    replace_file(folder / KEY_FILE, public)
    replace_file(folder / VAULT_FILE, _vault(secret, size), private=True)
