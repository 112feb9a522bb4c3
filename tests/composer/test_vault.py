"""The vault, sealed folders and updates, as far as the composer decides them."""

import hashlib
import json
import stat

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from ringmaster import compiler
from ringmaster.features.updates import UpdateTables
from ringmaster.features.vault import VaultTables
from ringmaster.tools.update_file import UpdateFile
from sealed_format import derived_key
from support import composed, enclave, ringmaster, write_makers_keys, write_system

POSIX = {"runtime": "posix", "memory": "256KiB", "shared_memory": "64KiB"}
SEALING = POSIX | {"proxy": {"sealed": ["/var/lib/a"]}}
UPDATABLE = {"start": "proxy", "shared_memory": "16KiB", "update": {"key": "maker.pub"}}
USES = {
    "attest": {"attest": True},
    "keys": {"keys": True},
    "counters": {"counters": ["boots"]},
    "sealed": SEALING,
    "update": UPDATABLE,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_makers_keys(folder := tmp_path_factory.mktemp("vault"))
    return folder


@pytest.fixture
def described(folder):
    def write(settings=None, **enclaves):
        given = {name: enclave(**each) for name, each in enclaves.items()}
        return write_system(folder, given, **settings or {})

    return write


def rules_of(description):
    return [each.rule for each in compiler.check(description).diagnostics]


def tables_of(description, kind):
    return compiler.make_plan(compiler.check(description)).tables(kind)


@pytest.mark.parametrize("use", USES)
def test_a_board_with_no_vault_needs_the_risk_accepted(described, use):
    def is_refused(**vault):
        settings = {"board": "raspberrypi4", "vault": vault}
        return "vault-missing" in rules_of(described(settings, a=USES[use]))

    assert rules_of(described(a=USES[use])) == []
    assert is_refused()
    assert is_refused(secret="fleet.txt")
    assert is_refused(accept_risk=True) == (use in ("keys", "sealed"))
    assert not is_refused(accept_risk=True, secret="fleet.txt")


@pytest.mark.parametrize(("count", "rules"), [(28, []), (29, ["too-many"])])
def test_the_counters_must_fit(described, count, rules):
    def counting(count):
        return {"counters": [f"c{n}" for n in range(count)]}

    assert rules_of(described(a=counting(29), b=counting(count))) == rules


def test_new_firmware_finds_the_counters_of_the_old(described):
    """These tags are in devices."""

    def tag(text):
        return int.from_bytes(hashlib.sha256(text).digest()[:8], "little") | 1 << 63

    identities = b"calendar\0", b"counter\0boots", b"epoch\0/var/lib/a", b"commit\0/var/lib/a"
    description = described(first={"keys": True}, a=SEALING | {"counters": ["boots"]})

    assert tables_of(description, VaultTables).tags[-4:] == tuple(
        tag(b"a\0" + each) for each in identities
    )


@pytest.mark.parametrize(
    ("path", "other"),
    [
        *((path, "/srv") for path in ("/tmp/a", "/var/lib", "/var/lib/ringmaster/updates/a")),
        ("/var/lib/a", "/var/lib/a/inside"),
        ("/var/lib/b/a", "/var/lib/b"),
    ],
)
def test_a_sealed_folder_lasts_and_is_its_own(described, path, other):
    neighbour = {"shared_memory": "16KiB", "proxy": {"write": [other]}}
    description = described(a=POSIX | {"proxy": {"sealed": [path]}}, b=neighbour)

    assert "bad-sealed-folder" in rules_of(description)


@pytest.mark.parametrize("folder_of_service", ["/var/lib/b", "/var/lib/b/a"])
def test_no_service_is_given_a_sealed_folder(described, folder_of_service):
    linux = {"services": {"s": {"command": ["sh"], "directory": folder_of_service}}}
    sealing = POSIX | {"proxy": {"sealed": ["/var/lib/b/a"]}}

    assert rules_of(described({"linux": linux}, a=sealing)) == ["bad-sealed-folder"]


def test_without_a_vault_a_sealed_folder_is_not_safe_for_a_secret(described):
    settings = {"board": "raspberrypi4", "vault": {"accept_risk": True, "secret": "fleet.txt"}}

    assert "secret-leaks" in rules_of(described(settings, a=SEALING | {"secrecy": ["t"]}))


@pytest.mark.parametrize(("trial", "rules"), [("4s", ["trial-too-short"]), ("5s", [])])
def test_a_trial_outlasts_the_watchdog(described, trial, rules):
    given = UPDATABLE | {"watchdog": "2s", "update": {"key": "maker.pub", "trial": trial}}

    assert rules_of(described(a=given)) == rules


@pytest.mark.parametrize(
    ("more", "is_safe"),
    [({}, True), ({"write": ["/var/lib/b"]}, False), ({"connect": ["tcp/443"]}, False)],
)
@pytest.mark.parametrize("label", ["secrecy", "integrity"])
def test_only_a_sealed_folder_is_safe_for_a_label(described, label, more, is_safe):
    given = SEALING | {label: ["t"], "proxy": SEALING["proxy"] | more}

    assert compiler.check(described(a=given)).ok == is_safe


def test_enrolment_gives_each_device_its_own_key_and_destroys_none(described, tmp_path):
    def enrolled(name):
        return ringmaster("enrol", described(a={}), "-o", tmp_path / name)

    assert enrolled("one").returncode == enrolled("two").returncode == 0
    vault, public = tmp_path / "one/vault.bin", (tmp_path / "one/device.pub").read_bytes()
    before, again = vault.read_bytes(), enrolled("one")
    key = ec.derive_private_key(int.from_bytes(derived_key(before, "", b"")), ec.SECP256R1())

    assert key.public_key() == serialization.load_pem_public_key(public)
    assert public != (tmp_path / "two/device.pub").read_bytes()
    assert stat.S_IMODE(vault.stat().st_mode) == 0o600
    assert (again.returncode, vault.read_bytes()) == (2, before)


def test_a_private_key_never_reaches_the_firmware(described):
    assert rules_of(described(a=UPDATABLE | {"update": {"key": "maker.pem"}})) == ["bad-update-key"]


def test_an_update_is_bound_to_what_it_is_given_and_not_to_how_it_is_built(described):
    def target(settings=None, **changes):
        tables = tables_of(described(settings, a=UPDATABLE | changes), UpdateTables)
        return tables.enclaves["a"].target

    def talking(size, senders="a", receivers="b"):
        channels = {"c": {"senders": [senders], "receivers": [receivers], "size": size}}
        description = described({"channels": channels}, a=UPDATABLE, b={}, c={})
        return tables_of(description, UpdateTables).enclaves["a"].target

    others = target(budget="2ms"), target(keys=True), target({"name": "other"})
    others += talking("8B"), talking("16B"), talking("8B", "b", "a")

    assert target() == target(cflags=["-DX"]) == target(budget="1000us", keys=False)
    assert talking("8B") == talking("8B", receivers="c")
    assert len({target(), *others}) == 7
    # Deployed firmware has it, so no release may compute another.
    assert target().hex() == "be58c610c12676723f21a0e06bc2fb8befe65ff8905845ed1b90f8c77d766751"


def test_the_file_is_the_program_and_a_signed_trailer():
    key, target = ec.generate_private_key(ec.SECP256R1()), bytes(range(32))
    data = UpdateFile(b"program", target, 7).signed_by(key)
    r, s = int.from_bytes(data[-64:-32]), int.from_bytes(data[-32:])

    assert data[:-64] == b"programringmaster-upd1\0" + target + (7).to_bytes(8, "little")
    key.public_key().verify(utils.encode_dss_signature(r, s), data[:-64], ec.ECDSA(hashes.SHA256()))


@pytest.mark.parametrize(
    ("changes", "options", "complaint"),
    [
        ({}, ["--version=1"], "the image has version 1"),
        ({}, ["--key=other.pem"], "is not the key that `update.key`"),
        ({}, ["--program=maker.pub"], "maker.pub"),
        ({"memory": "128KiB"}, [], "is not the one that"),
        ({"update": None}, ["--enclave=a"], "has no `update`"),
    ],
)
def test_sign_refuses_what_the_deployed_firmware_would(
    described, folder, tmp_path, changes, options, complaint
):
    write_makers_keys(folder, "other")
    (manifest,) = composed(described(a=UPDATABLE), tmp_path / "out").rglob("files/manifest.json")
    usual = "--version=2", "--key=maker.pem", "--manifest", manifest, "-o", tmp_path / "a.update"

    result = ringmaster("sign", described(a=UPDATABLE | changes), *usual, *options, cwd=folder)

    assert json.loads(manifest.read_text())["parts"]["enclaves/a"] == "images/a.elf"
    assert result.returncode in (1, 2)
    assert complaint in result.stderr
    assert not (tmp_path / "a.update").exists()
