"""Keys for one study. They are made anew each time."""

import base64
import datetime
import secrets
from dataclasses import dataclass, field

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


class Identity:
    def __init__(self, name: str) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        self._certificate = x509.CertificateBuilder(
            subject, subject, self._key.public_key(), 1, now - day, now + day
        ).sign(self._key, hashes.SHA256())

    def certificate(self, encoding: Encoding = Encoding.DER) -> bytes:
        return self._certificate.public_bytes(encoding)

    def key(self, encoding: Encoding = Encoding.DER) -> bytes:
        return self._key.private_bytes(encoding, PrivateFormat.PKCS8, NoEncryption())


@dataclass(frozen=True)
class Keys:
    ground: Identity = field(default_factory=lambda: Identity("ground"))
    planner: Identity = field(default_factory=lambda: Identity("planner"))
    logger: Identity = field(default_factory=lambda: Identity("logger"))
    log: bytes = field(default_factory=lambda: secrets.token_bytes(32))

    def for_planner(self) -> dict[str, str]:
        return _in_base64(
            CERTIFICATE=self.planner.certificate(),
            GROUND_CERTIFICATE=self.ground.certificate(),
            LOGGER_CERTIFICATE=self.logger.certificate(),
        )

    def for_logger(self) -> dict[str, str]:
        return _in_base64(
            CERTIFICATE=self.logger.certificate(), PLANNER_CERTIFICATE=self.planner.certificate()
        )

    def secret_files(self) -> dict[str, str]:
        """By the names that drone.yaml gives them."""
        keys = _in_base64(planner=self.planner.key(), logger=self.logger.key(), log=self.log)
        return {f"{name}.key": keys[name] for name in keys}


def _in_base64(**values: bytes) -> dict[str, str]:
    return {name: base64.b64encode(value).decode() for name, value in values.items()}
