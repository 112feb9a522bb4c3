"""`libraries: [mbedtls]`: our configuration against Python's OpenSSL, and the SDK's archives."""

import datetime
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from ringmaster import compiler
from ringmaster.backends.quick_image import provenance
from ringmaster.base.host import CROSS
from ringmaster.compiler import make_plan
from support import enclave, ringmaster, write_system

PEER = Path(__file__).with_name("tls_peer")
POSIX = {"runtime": "posix", "memory": "1MiB", "shared_memory": "64KiB"}
ENCLAVES = {
    "peer": enclave(PEER, libraries=["mbedtls"], **POSIX),
    "without": enclave(PEER, **POSIX),
}
HOST = "ground.test"
KEYS = {
    "ecdsa": lambda: ec.generate_private_key(ec.SECP256R1()),
    "rsa": lambda: rsa.generate_private_key(65537, 2048),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_system(tmp_path_factory.mktemp("mbedtls"), ENCLAVES).parent


@pytest.fixture(scope="module")
def peer(folder):
    result = ringmaster("native", "system.yaml", "peer", "--sanitize", cwd=folder)
    assert (result.returncode, result.stdout) == (0, "Mbed TLS 306\n"), result.stderr
    return folder / "build/test.native/peer.elf"


def identity(path, kind="ecdsa", years=(2000, 2999)):
    """A certificate that signs itself, and its key. The file has both."""
    key, name = KEYS[kind](), x509.Name.from_rfc4514_string(f"CN={HOST}")
    dates = (datetime.datetime(year, 1, 1) for year in years)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    texts = (
        certificate.sign(key, hashes.SHA256()).public_bytes(pem).decode(),
        key.private_bytes(pem, form, serialization.NoEncryption()).decode(),
    )
    path.write_text("".join(texts))
    return texts


def server_context(path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@contextmanager
def connected(peer, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        command = [peer, str(listener.getsockname()[1]), *arguments]
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process,
            listener.accept()[0] as connection,
        ):
            yield process, connection


def echo(session):
    with session:
        session.sendall(b"climb")
        return session.version(), session.cipher()[0], session.recv(100)


@pytest.mark.parametrize("role", ["client", "server"])
@pytest.mark.parametrize(
    ("version", "kind", "curve", "cipher"),
    [
        ("TLSv1.3", "ecdsa", None, None),
        ("TLSv1.3", "rsa", "prime256v1", None),
        ("TLSv1.2", "ecdsa", "prime256v1", "ECDHE-ECDSA-CHACHA20-POLY1305"),
        ("TLSv1.2", "rsa", None, "ECDHE-RSA-AES256-GCM-SHA384"),
    ],
)
def test_it_talks_to_openssl(peer, tmp_path, role, version, kind, curve, cipher):
    certificate, key = identity(tmp_path / "pem", kind)
    if role == "client":
        context, last, options = server_context(tmp_path / "pem"), HOST, {"server_side": True}
    else:
        context = ssl.create_default_context(cadata=certificate)
        context.verify_flags, last, options = ssl.VERIFY_DEFAULT, key, {"server_hostname": HOST}
    context.maximum_version = ssl.TLSVersion[version.replace(".", "_")]
    if curve:  # both prefer X25519, which Python can't name
        context.set_ecdh_curve(curve)
    context.set_ciphers(cipher or "DEFAULT")

    with connected(peer, role, certificate, last) as (process, connection):
        agreed, suite, answer = echo(context.wrap_socket(connection, **options))

    assert (process.returncode, agreed, answer) == (0, version, b"climb")
    assert cipher in (None, suite)


@pytest.mark.parametrize("wrong", ["signer", "name", "expired", "early"])
def test_a_certificates_signer_name_and_dates_are_checked(peer, tmp_path, wrong):
    years = {"expired": (2000, 2001), "early": (2998, 2999)}.get(wrong, (2000, 2999))
    (right, _), (other, _) = identity(tmp_path / "pem", years=years), identity(tmp_path / "other")
    expected = other if wrong == "signer" else right, "other.test" if wrong == "name" else HOST

    with connected(peer, "client", *expected) as (process, connection):
        with pytest.raises((ssl.SSLError, ConnectionError)):
            server_context(tmp_path / "pem").wrap_socket(connection, server_side=True)
        assert "Certificate verification failed" in process.stdout.read()


def test_the_sdk_links_it_with_getrandom_as_its_only_entropy(folder):
    assert ringmaster("sdk", "--c-only", "sdk", "system.yaml", cwd=folder).returncode == 0
    libraries = ["-lmbedtls", "-lmbedx509", "-lmbedcrypto"]
    command = ["sdk/posix/bin/ringmaster-cc", PEER / "main.c", "-o", "linked", *libraries]

    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)

    listing = [f"{CROSS}nm", "--undefined-only", "-j", "sdk/posix/lib/libmbedcrypto.a"]
    needed = set(subprocess.check_output(listing, cwd=folder, text=True).split())
    assert (result.returncode, result.stderr) == (0, "")  # so it links no call that enclaves lack
    assert needed & {"getrandom", "fopen", "open", "syscall"} == {"getrandom"}


def test_a_build_hides_it_from_an_enclave_that_lacks_the_key(folder):
    result = ringmaster("build", cwd=folder)

    assert result.returncode == 1
    assert result.stderr.count("fatal error") == 1
    assert "help: for <mbedtls/ctr_drbg.h>, add `libraries: [mbedtls]`" in result.stderr


def test_the_records_say_which_enclave_links_it(folder):
    plan = make_plan(compiler.check(folder / "system.yaml"))
    parts = dict.fromkeys(("secure-os", "enclaves/peer", "enclaves/without"), "0" * 64)

    manifest = provenance.manifest(plan, {}, parts, {}, None)

    needs = provenance.bill_of_materials(manifest)["dependencies"]
    assert [each["libraries"] for each in manifest["enclaves"].values()] == [["mbedtls"], []]
    assert [each["ref"] for each in needs if "mbedtls" in each["dependsOn"]] == [
        "part:enclaves/peer"
    ]


def test_only_a_source_can_have_libraries(tmp_path):
    own = enclave(recipe="mine", libraries=["mbedtls"], **POSIX) | {"source": None}

    (fault,) = compiler.check(write_system(tmp_path, {"own": own})).diagnostics

    assert (fault.rule, "own build" in fault.help) == ("libraries-unusable", True)
