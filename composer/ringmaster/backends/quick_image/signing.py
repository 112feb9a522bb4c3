"""The certificates of TF-A's trusted board boot, for BL2, BL31 and the secure OS with its enclaves.

TF-A's cert_create puts the time and random numbers in them, so no two builds would be equal. These
have a fixed date and serial number, and RSA-PSS signatures with an empty salt. One key has every
role in the chain, and the private half never leaves this process.
"""

import datetime
import hashlib
import sys
from collections.abc import Mapping
from pathlib import Path

import click
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa

from ringmaster.base.errors import UsageError

KEY_SIZES = (2048, 3072, 4096)
MAKE_A_KEY = "make one with `openssl genrsa -out key.pem 3072`"
_MAKE_A_P256_KEY = "make one with `openssl ecparam -name prime256v1 -genkey -noout -out key.pem`"
_CONVERT = "convert it with `openssl pkey`, or `ssh-keygen -p -m pem` on a copy; or "

# TBBR's extensions, by the last number of their object identifiers.
_TBBR = "1.3.6.1.4.1.4128.2100"
_COUNTER = 1
_BL2, _BL2_CONFIGS = 201, (202, 203, 204)
_TRUSTED_WORLD_KEY, _NORMAL_WORLD_KEY = 302, 303
_BL31_KEY, _BL31, _BL31_CONFIGS = 501, 603, (604,)
_BL32_KEY, _BL32, _BL32_CONFIGS = 901, 1001, (1002, 1003, 1004)

# In DER: the integer 0, and the start of a DigestInfo for SHA-256.
_ZERO = bytes.fromhex("020100")
_SHA256_INFO = bytes.fromhex("3031300d060960864801650304020105000420")

# Nothing has a clock at boot. RFC 5280 gives the last date the meaning "never expires".
_FIRST_DAY = datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC)
_LAST_DAY = datetime.datetime(9999, 12, 31, 23, 59, 59, tzinfo=datetime.UTC)


class Signer:
    # As fiptool's options name them.
    CERTIFICATES = (
        *("tb-fw-cert", "trusted-key-cert", "soc-fw-key-cert", "soc-fw-cert"),
        *("tos-fw-key-cert", "tos-fw-cert"),
    )

    def __init__(self, path: Path) -> None:
        key = read_private_key(path, MAKE_A_KEY)
        if not isinstance(key, rsa.RSAPrivateKey) or key.key_size not in KEY_SIZES:
            raise UsageError(f"{path} is not an RSA key of 2048, 3072 or 4096 bits", MAKE_A_KEY)
        self._key = key
        self.bits = self._key.key_size
        form = serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
        self._public = key.public_key().public_bytes(*form)
        self.public_hash = hashlib.sha256(self._public).digest()
        """What BL1 and BL2 hold, as the root of trust."""

    def certificates(self, bl2: bytes, bl31: bytes, bl32: bytes) -> dict[str, bytes]:
        key = self._public
        contents = {
            "tb-fw-cert": _hashes(_BL2, bl2, _BL2_CONFIGS),
            "trusted-key-cert": {_TRUSTED_WORLD_KEY: key, _NORMAL_WORLD_KEY: key},
            "soc-fw-key-cert": {_BL31_KEY: key},
            "soc-fw-cert": _hashes(_BL31, bl31, _BL31_CONFIGS),
            "tos-fw-key-cert": {_BL32_KEY: key},
            "tos-fw-cert": _hashes(_BL32, bl32, _BL32_CONFIGS),
        }
        return {name: self._certificate(name, contents[name]) for name in self.CERTIFICATES}

    def _certificate(self, title: str, extensions: Mapping[int, bytes]) -> bytes:
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, title)])
        public = self._key.public_key()
        builder = x509.CertificateBuilder(name, name, public, 1, _FIRST_DAY, _LAST_DAY)
        for number, value in {_COUNTER: _ZERO, **extensions}.items():
            identifier = x509.ObjectIdentifier(f"{_TBBR}.{number}")
            builder = builder.add_extension(x509.UnrecognizedExtension(identifier, value), True)
        scheme = padding.PSS(padding.MGF1(hashes.SHA256()), salt_length=0)
        certificate = builder.sign(self._key, hashes.SHA256(), rsa_padding=scheme)
        return certificate.public_bytes(serialization.Encoding.DER)


def _hashes(number: int, image: bytes, absent: tuple[int, ...]) -> dict[int, bytes]:
    """TF-A wants a hash for each optional image too. No image has the hash 0."""
    present = {number: _SHA256_INFO + hashlib.sha256(image).digest()}
    return present | dict.fromkeys(absent, _SHA256_INFO + bytes(32))


def read_p256_key(path: Path) -> ec.EllipticCurvePrivateKey:
    key = read_private_key(path, _MAKE_A_P256_KEY)
    if not isinstance(key, ec.EllipticCurvePrivateKey) or not isinstance(key.curve, ec.SECP256R1):
        raise UsageError(f"{path} is not a P-256 key", _MAKE_A_P256_KEY)
    return key


def read_private_key(path: Path, how_to_make: str) -> object:
    data = path.read_bytes()
    try:
        return serialization.load_pem_private_key(data, None)
    except TypeError:
        return _open_with_passphrase(path, data)
    except (ValueError, UnsupportedAlgorithm):
        message = f"{path} is not a private key in PEM form"
        raise UsageError(message, _CONVERT + how_to_make) from None


def _open_with_passphrase(path: Path, data: bytes) -> object:
    if not sys.stdin.isatty():
        hint = "pipe it in: give the option <(openssl pkey -in KEY -passin env:PASSPHRASE)"
        raise UsageError(f"{path} has a passphrase, and there is no terminal to ask on", hint)
    passphrase = click.prompt(f"Passphrase of {path}", hide_input=True, err=True)
    try:
        return serialization.load_pem_private_key(data, passphrase.encode())
    except (ValueError, UnsupportedAlgorithm):
        raise UsageError(f"that passphrase doesn't open {path}") from None
