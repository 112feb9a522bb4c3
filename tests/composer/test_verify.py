"""`ringmaster verify`, on statements made here. A boot test has the kernel's."""

import hashlib
import json

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from support import EXAMPLES, ringmaster, write_key

KEY, OTHER_KEY = (ec.derive_private_key(number, ec.SECP256R1()) for number in (1234, 5678))
PROGRAM, SYSTEM = hashlib.sha256(b"program").digest(), hashlib.sha256(b"system").digest()


def statement(key=KEY, name=b"a", program=PROGRAM, system=SYSTEM, nonce=b"\xc0\xfe"):
    fields = (
        b"ringmaster-att1\0" + name.ljust(48, b"\0") + program + system + nonce.ljust(32, b"\0")
    )
    r, s = utils.decode_dss_signature(key.sign(fields, ec.ECDSA(hashes.SHA256())))
    return fields + r.to_bytes(32) + s.to_bytes(32)


@pytest.fixture
def verify(tmp_path):
    form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    parts = {"secure-os": SYSTEM.hex(), "enclaves/a": PROGRAM.hex(), "enclaves/b": PROGRAM.hex()}
    record = {"parts": parts, "attestation_key": KEY.public_key().public_bytes(*form).hex()}

    def run(data, *options, manifest=record):
        (tmp_path / "s").write_bytes(data)
        (tmp_path / "m").write_text(json.dumps(manifest))
        usual = ["--manifest=m", "--nonce=C0FE", "--enclave=a"]
        return ringmaster("verify", "s", *usual, *options, cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    "written", [bytes, lambda data: f"\ufeff{data.hex(' ', 16).upper()}\r\n".encode()]
)
def test_a_true_statement_verifies(verify, written):
    result = verify(written(statement()), "--format=json")

    assert (result.returncode, json.loads(result.stdout)["enclave"]) == (0, "a")


@pytest.mark.parametrize(
    ("data", "objection"),
    [
        (statement(key=OTHER_KEY), "another key"),
        (statement().replace(b"\xc0\xfe\0", b"\xc0\xff\0"), "altered"),
        (statement()[:-64] + bytes(64), "altered"),
        (statement(nonce=b"old"), "another nonce"),
        (statement(name=b"b"), "it is from `b`"),
        (statement(program=SYSTEM), "another program"),
        (statement(system=PROGRAM), "the secure OS"),
    ],
    ids=range(7),
)
def test_any_other_is_refused(verify, data, objection):
    result = verify(data)

    assert (result.returncode, result.stdout.count("refused: ")) == (1, 1)
    assert objection in result.stdout


def test_bad_input_gets_a_message(verify):
    results = {
        "not a whole statement": verify(statement()[:-1]),
        "not a build's manifest": verify(statement(), manifest=[]),
        "has no attestation key": verify(statement(), manifest={"parts": {}}),
        "hexadecimal digits": verify(statement(), "--nonce=xyz"),
    }

    for message, result in results.items():
        assert (result.returncode, message in result.stderr) == (2, True)


def test_a_key_of_another_kind_is_refused_before_the_build(tmp_path):
    key = write_key(tmp_path / "rsa.pem")

    result = ringmaster(
        "build", EXAMPLES / "systems/sensors.yaml", "--attestation-key", key, cwd=tmp_path
    )

    assert (result.returncode, "is not a P-256 key" in result.stderr) == (2, True)
    assert not (tmp_path / "build").exists()
