"""A key in the firmware, with which the secure OS signs statements in place of the device's."""

from pathlib import Path
from typing import Final, Literal

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ringmaster.backends.quick_image.signing import read_p256_key
from ringmaster.backends.quick_image.workspace import Workspace

THROWAWAY: Final = "throwaway"
AttestationKey = Path | Literal["throwaway"] | None
"""With None the firmware has no key, and each device signs with its own."""

_Key = ec.EllipticCurvePrivateKey | Literal["throwaway"] | None
_KEY_SIZE = 32


def read_key(given: AttestationKey) -> _Key:
    return read_p256_key(given) if isinstance(given, Path) else given


def install_key(workspace: Workspace, key: _Key) -> str | None:
    """Returns its public half. A throwaway lasts as long as the workspace."""
    if key == THROWAWAY:
        if not (throwaway := workspace.path / "attestation/throwaway").exists():
            workspace.put("attestation/throwaway", _bytes(ec.generate_private_key(ec.SECP256R1())))
        key = ec.derive_private_key(int.from_bytes(throwaway.read_bytes()), ec.SECP256R1())
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        workspace.put(workspace.attestation_key, bytes(_KEY_SIZE))
        return None
    workspace.put(workspace.attestation_key, _bytes(key))
    form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    return key.public_key().public_bytes(*form).hex()


def _bytes(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_numbers().private_value.to_bytes(_KEY_SIZE)
