"""Equal builds, the manifest and the SBOM, and firmware that is signed for trusted board boot."""

import base64
import dataclasses
import hashlib
import json
import shutil
import subprocess

import pytest
from cryptography.hazmat.primitives import serialization
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from ringmaster import compiler
from ringmaster.backends.quick_image.image import build_image
from ringmaster.backends.quick_image.signing import Signer
from ringmaster.backends.quick_image.workspace import workspace_path
from ringmaster.base.host import cache_folder
from ringmaster.compiler import make_plan
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot
from support import EXAMPLES, HELLO, PRODUCT_LINE, ringmaster, snapshot, write_key

STARTED = "Ringmaster starts product-line"
REFUSED = "Failed to load image id 4"  # BL32


class Signed:
    def __init__(self, folder):
        self.folder, self.output = folder, folder / "out"
        self.key, self.lock = write_key(folder / "key.pem", 3072), folder / "system.lock"
        self.plan = make_plan(compiler.check(PRODUCT_LINE, "certified"))
        self.image = build_image(self.plan, self.output, self.lock, self.key)
        self.manifest = json.loads((self.output / "image/manifest.json").read_text())
        self.flash = self.image.flash.read_bytes()
        self.parts = folder / "parts"
        self.parts.mkdir()
        self.offset = int(self.plan.boot.arguments["FIP_OFFSET"])
        (self.parts / "fip").write_bytes(self.flash[self.offset :])
        tools = self.image.inputs.environment
        subprocess.run(["fiptool", "unpack", "fip"], cwd=self.parts, env=tools, check=True)

    def console(self, flash, until):
        other = self.image.flash.with_name("other.bin")
        with_flash = dataclasses.replace(self.image, flash=other, kernel_args=QUICK_BOOT)
        with_flash.flash.write_bytes(flash)
        chunks = []
        found = boot(self.plan.board, with_flash, chunks.append, until, timeout=120)
        with_flash.flash.unlink()
        text = b"".join(chunks).decode(errors="replace")
        assert found, text
        return text

    def with_a_bit_flipped(self, part):
        position = self.flash.rindex(part) + len(part) // 2
        return (
            self.flash[:position] + bytes([self.flash[position] ^ 1]) + self.flash[position + 1 :]
        )


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    return Signed(tmp_path_factory.mktemp("signed"))


def test_signed_firmware_boots(signed):
    assert STARTED in signed.console(signed.flash, "Hello from the secure world")


@pytest.mark.parametrize("part", ["secure OS", "enclave"])
def test_one_flipped_bit_stops_the_boot(signed, part):
    programs = workspace_path(cache_folder(), signed.output) / "enclaves/stripped"
    kernel = (signed.parts / "tos-fw.bin").read_bytes()[:8192]
    target = kernel if part == "secure OS" else (programs / "control.elf").read_bytes()

    console = signed.console(signed.with_a_bit_flipped(target), REFUSED)

    assert "BL31" not in console


def test_another_keys_certificates_stop_the_boot(signed, tmp_path):
    stages = ((signed.parts / f"{name}-fw.bin").read_bytes() for name in ("tb", "soc", "tos"))
    forged = Signer(write_key(tmp_path / "other.pem", 3072)).certificates(*stages)
    for name, until in (("tos-fw-cert", REFUSED), ("tb-fw-cert", "Failed to load BL2")):
        genuine = (signed.parts / f"{name}.bin").read_bytes()
        assert len(genuine) == len(forged[name])

        assert "BL31" not in signed.console(signed.flash.replace(genuine, forged[name]), until)


@pytest.mark.campaign
def test_a_build_elsewhere_is_equal_to_the_byte(signed, tmp_path):
    """With another project folder, output, cache, umask, time zone and locale."""
    project = shutil.copytree(EXAMPLES, tmp_path / "else where") / "systems"
    shutil.copy(signed.lock, project / "product-line.lock")
    for folder in signed.image.inputs.folders.values():
        shutil.copytree(folder, tmp_path / "c/inputs" / folder.name, symlinks=True)
    environment = {
        "RINGMASTER_CACHE": str(tmp_path / "c"),
        "RINGMASTER_SIGNING_KEY": str(signed.key),
        "TZ": "Pacific/Fiji",
        "LC_ALL": "C",
    }
    arguments = ["build", "product-line.yaml", "--variant", "certified"]

    result = ringmaster(*arguments, cwd=project, env=environment, umask=0o077)
    again = ringmaster(*arguments, cwd=project, env=environment)

    assert result.returncode == 0, result.stderr
    assert snapshot(project / "build/product-line-certified") == snapshot(signed.output)
    assert (again.returncode, again.stderr) == (0, "")
    shutil.rmtree(tmp_path / "c")


def test_the_manifest_has_the_hash_of_every_file_and_part(signed, tmp_path):
    with signed.image.initramfs.open("rb") as archive:
        subprocess.run(["cpio", "--quiet", "-id"], stdin=archive, cwd=tmp_path, check=True)
    output, firmware, linux = snapshot(signed.output), snapshot(signed.parts), snapshot(tmp_path)
    parts = signed.manifest["parts"]

    unlisted = {".ringmaster-output", "kas.yml", "image/manifest.json", "image/sbom.cdx.json"}
    assert signed.manifest["files"] == {n: output[n] for n in output.keys() - unlisted}
    assert {n: parts[n] for n in parts if not n.startswith(("enclaves/", "bl1"))} == {
        "bl2": firmware["tb-fw.bin"],
        "bl31": firmware["soc-fw.bin"],
        "secure-os": firmware["tos-fw.bin"],
        "linux": output["image/Image"],
        "busybox": linux["bin/busybox"],
        "module": linux["lib/modules/ringmaster.ko"],
        "proxy": linux["usr/bin/ringmaster-proxy"],
        "files/etc/issue": linux["etc/issue"],
    }
    work = workspace_path(cache_folder(), signed.output)
    inside = {"bl1": work / "tf-a/qemu/release/bl1.bin"} | {
        f"enclaves/{name}": work / f"enclaves/stripped/{name}.elf"
        for name in ("control", "status", "logger")
    }
    for name, path in inside.items():
        assert path.read_bytes() in signed.flash
        assert parts[name] == hashlib.sha256(path.read_bytes()).hexdigest()


def test_the_sbom_is_valid_and_has_what_was_locked(signed):
    text = (signed.output / "image/sbom.cdx.json").read_text()
    validator, locked = JsonStrictValidator(SchemaVersion.V1_6), json.loads(signed.lock.read_text())

    sbom = json.loads(text)
    components = {each["bom-ref"]: each for each in sbom["components"]}
    assert validator.validate_str(text) is None
    assert validator.validate_str(text.replace("SHA-256", "SHA-2")) is not None
    for name in ("tf-a", "mbedtls", "linux", "busybox", "liburing", "libseccomp"):
        pin = locked["inputs"][name][0]
        assert components[name]["version"] == pin["version"]
        assert components[name]["hashes"][0]["content"] == pin["sha256"]
    for name, digest in signed.manifest["parts"].items():
        assert components[f"part:{name}"]["hashes"][0]["content"] == digest
    needed = {ref for each in sbom["dependencies"] for ref in each["dependsOn"]}
    assert needed == components.keys()


def test_no_private_key_reaches_the_output_or_the_cache(signed):
    pem = signed.key.read_bytes()
    key = serialization.load_pem_private_key(pem, None)
    prime = key.private_numbers().p.to_bytes(192)
    secrets = [pem.splitlines()[-4], prime, prime[::-1], base64.b64encode(prime), bytes(signed.key)]
    work = workspace_path(cache_folder(), signed.output)

    for folder in (signed.output, work):
        for path in (p for p in folder.rglob("*") if p.is_file()):
            content = path.read_bytes()
            assert not any(secret in content for secret in secrets), path
    assert bytes.fromhex(signed.manifest["signing_key_sha256"]) in signed.flash[: signed.offset]


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        ("genrsa 1024", "not an RSA key of 2048"),
        ("genpkey -algorithm ed25519", "not an RSA key"),
        ("genrsa -aes128 -passout pass:word 2048", "has a passphrase"),
        ("version", "not a private key"),
    ],
)
def test_a_key_that_tf_a_could_not_use_is_refused(tmp_path, make, complaint):
    (tmp_path / "key").write_bytes(subprocess.check_output(["openssl", *make.split()]))

    result = ringmaster("build", HELLO, "--signing-key", "key", cwd=tmp_path, input="")

    assert (result.returncode, complaint in result.stderr) == (2, True)
    assert not (tmp_path / "build").exists()


def test_a_key_in_place_of_its_path_is_not_shown(signed, tmp_path):
    pem = signed.key.read_text()

    result = ringmaster("build", HELLO, cwd=tmp_path, env={"RINGMASTER_SIGNING_KEY": pem})

    assert (result.returncode, pem.splitlines()[3] in result.stderr) == (2, False)


def test_a_signed_product_is_not_built_without_a_key(tmp_path):
    result = ringmaster("build", PRODUCT_LINE, "--variant", "certified", cwd=tmp_path)

    assert (result.returncode, "--signing-key" in result.stderr) == (2, True)
