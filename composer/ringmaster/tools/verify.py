"""The check of an enclave's signed statement against a build's manifest."""

import json
import struct
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from ringmaster.base.errors import UsageError
from ringmaster.base.text import visible

NONCE_SIZE = 32

# As struct rm_statement.
_MAGIC = b"ringmaster-att1\0"
_SIGNED = struct.Struct(f"16s48s32s32s{NONCE_SIZE}s")
_NUMBER_SIZE = 32
_STATEMENT_SIZE = _SIGNED.size + 2 * _NUMBER_SIZE


class Statement:
    def __init__(self, data: bytes, source: str) -> None:
        """From the bytes that `rm_attest` gives, as they are or in hexadecimal."""
        try:
            data = data if data.startswith(_MAGIC) else bytes.fromhex(data.decode("utf-8-sig"))
        except ValueError:
            data = b""
        if len(data) != _STATEMENT_SIZE or not data.startswith(_MAGIC):
            hint = f"it must hold the {_STATEMENT_SIZE} bytes alone, as they are or in hexadecimal"
            raise UsageError(f"{source} is not a whole statement", hint)
        self.signed, signature = data[: _SIGNED.size], data[_SIGNED.size :]
        _, name, enclave, system, self.nonce = _SIGNED.unpack(self.signed)
        self.enclave = name.rstrip(b"\0").decode(errors="replace")
        self.enclave_sha256, self.system_sha256 = enclave.hex(), system.hex()
        r, s = int.from_bytes(signature[:_NUMBER_SIZE]), int.from_bytes(signature[_NUMBER_SIZE:])
        self.signature = utils.encode_dss_signature(r, s)


class Manifest:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            record: dict[str, Any] = json.loads(path.read_bytes())
            self.parts, self._updates = dict(record["parts"]), dict(record.get("updates", {}))
            self.key = None
            if public := record.get("attestation_key"):
                point = bytes.fromhex(public)
                self.key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        except (ValueError, LookupError, TypeError, RecursionError):
            hint = "give image/manifest.json, or ringmaster-secure-os/manifest.json from Yocto"
            raise UsageError(f"{path} is not a build's manifest", hint) from None

    def update_of(self, enclave: str) -> object:
        return self._updates.get(enclave)


def read_device_key(path: Path) -> ec.EllipticCurvePublicKey:
    with suppress(ValueError, UnsupportedAlgorithm):
        key = serialization.load_pem_public_key(path.read_bytes())
        if isinstance(key, ec.EllipticCurvePublicKey):
            return key
    hint = "give the device.pub that `ringmaster enrol` or `run --state` has written"
    raise UsageError(visible(f"{path} is not a device's public key"), hint)


class Expected(NamedTuple):
    key: ec.EllipticCurvePublicKey
    whose_key: str
    parts: Mapping[str, str]
    updates: Collection[str]
    """The hashes of the programs that may run in place of the build's, if there are any."""

    def objections(self, statement: Statement, nonce: bytes, enclave: str | None) -> Iterator[str]:
        try:
            self.key.verify(statement.signature, statement.signed, ec.ECDSA(hashes.SHA256()))
        except InvalidSignature:
            yield f"it was altered, or signed with another key than this {self.whose_key}'s"
            return
        if statement.nonce != nonce.ljust(NONCE_SIZE, b"\0"):
            yield "it answers another nonce, so it may be an old one"
        if enclave not in (None, statement.enclave):
            yield f"it is from `{statement.enclave}`"
        built = self.parts.get(f"enclaves/{statement.enclave}", "")
        if statement.enclave_sha256 not in (self.updates or [built]):
            other = "the updates'" if self.updates else "this build's"
            yield f"`{statement.enclave}` runs another program than {other}"
        if statement.system_sha256 != self.parts.get("secure-os"):
            yield "the secure OS, its configuration or an enclave differs from this build's"
