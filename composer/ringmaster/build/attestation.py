"""The key with which the secure OS signs statements, and the check of a statement."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from ringmaster.build.signing import read_private_key
from ringmaster.build.workspace import Workspace
from ringmaster.errors import UsageError

NONCE_SIZE = 32

_MAKE_A_KEY = "make one with `openssl ecparam -name prime256v1 -genkey -noout -out key.pem`"
# As struct rm_statement.
_MAGIC = b"ringmaster-att1\0"
_SIGNED = struct.Struct(f"16s48s32s32s{NONCE_SIZE}s")
_NUMBER_SIZE = 32
_STATEMENT_SIZE = _SIGNED.size + 2 * _NUMBER_SIZE


def read_key(path: Path) -> ec.EllipticCurvePrivateKey:
    key = read_private_key(path, _MAKE_A_KEY)
    if not isinstance(key, ec.EllipticCurvePrivateKey) or not isinstance(key.curve, ec.SECP256R1):
        raise UsageError(f"{path} is not a P-256 key", _MAKE_A_KEY)
    return key


def install_key(workspace: Workspace, key: ec.EllipticCurvePrivateKey | None) -> str:
    """Returns its public half. With no key, it makes one that lasts as long as the workspace."""
    if not key:
        if not (throwaway := workspace.path / "attestation/throwaway").exists():
            workspace.put("attestation/throwaway", _bytes(ec.generate_private_key(ec.SECP256R1())))
        key = ec.derive_private_key(int.from_bytes(throwaway.read_bytes()), ec.SECP256R1())
    workspace.put(workspace.attestation_key, _bytes(key))
    form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    return key.public_key().public_bytes(*form).hex()


def _bytes(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_numbers().private_value.to_bytes(_NUMBER_SIZE)


class Statement(NamedTuple):
    enclave: str
    enclave_sha256: str
    system_sha256: str
    nonce: bytes
    signed: bytes
    signature: bytes


def read_statement(data: bytes, source: str) -> Statement:
    """As `rm_attest` gives it, or in hexadecimal."""
    try:
        data = data if data.startswith(_MAGIC) else bytes.fromhex(data.decode("utf-8-sig"))
    except ValueError:
        data = b""
    if len(data) != _STATEMENT_SIZE or not data.startswith(_MAGIC):
        hint = f"it must hold the {_STATEMENT_SIZE} bytes alone, as they are or in hexadecimal"
        raise UsageError(f"{source} is not a whole statement", hint)
    signed, signature = data[: _SIGNED.size], data[_SIGNED.size :]
    _, name, enclave, system, nonce = _SIGNED.unpack(signed)
    r, s = int.from_bytes(signature[:_NUMBER_SIZE]), int.from_bytes(signature[_NUMBER_SIZE:])
    text = name.rstrip(b"\0").decode(errors="replace")
    return Statement(
        text, enclave.hex(), system.hex(), nonce, signed, utils.encode_dss_signature(r, s)
    )


class Manifest:
    def __init__(self, path: Path) -> None:
        try:
            record: dict[str, Any] = json.loads(path.read_bytes())
            self._parts = dict(record["parts"])
            if not (public := record.get("attestation_key")):
                hint = "give an enclave `attest: true`, and build again"
                raise UsageError(f"the build of {path} has no attestation key", hint)
            point = bytes.fromhex(public)
            self._key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        except (ValueError, LookupError, TypeError, RecursionError):
            hint = "give image/manifest.json of the output of `ringmaster build`"
            raise UsageError(f"{path} is not a build's manifest", hint) from None

    def objections(self, statement: Statement, nonce: bytes, enclave: str | None) -> Iterator[str]:
        try:
            self._key.verify(statement.signature, statement.signed, ec.ECDSA(hashes.SHA256()))
        except InvalidSignature:
            yield "it was altered, or signed with another key than this build's"
            return
        if statement.nonce != nonce.ljust(NONCE_SIZE, b"\0"):
            yield "it answers another nonce, so it may be an old one"
        if enclave not in (None, statement.enclave):
            yield f"it is from `{statement.enclave}`"
        if statement.enclave_sha256 != self._parts.get(f"enclaves/{statement.enclave}"):
            yield f"`{statement.enclave}` runs another program than this build's"
        if statement.system_sha256 != self._parts.get("secure-os"):
            yield "the secure OS, its configuration or an enclave differs from this build's"
