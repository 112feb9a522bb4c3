"""A damaged cache is repaired, a full disk leaves nothing half made, and a key stays private."""

import os
import shutil
import subprocess

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from ringmaster.backends.quick_image import seal
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.backends.quick_image.workspace import workspace_path
from ringmaster.base.host import cache_folder
from support import COMMAND, HELLO, enclave, ringmaster, snapshot, write_system


def overwrite_unseen(path):
    """Its size and its time stay as they were."""
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGES = {
    "overwritten": overwrite_unseen,
    "cut": lambda path: path.write_bytes(b""),
    "lost": lambda path: path.unlink(),
    "joined": lambda path: path.with_name("stranger").touch(),
    "no longer a program": lambda path: path.chmod(0o644),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_input_is_unpacked_again(tmp_path, damage):
    cache, lock = tmp_path / "cache", tmp_path / "a.lock"
    tools = obtain_inputs(cache_folder(), lock, ["busybox"]).folders["tools"]
    (cache / "inputs").mkdir(parents=True)
    (cache / "inputs" / tools.name).symlink_to(tools)
    (cache / "downloads").symlink_to(cache_folder() / "downloads")
    program = obtain_inputs(cache, lock, ["busybox"]).folders["busybox"] / "usr/bin/busybox"
    before = snapshot(program.parent)

    DAMAGES[damage](program)
    obtain_inputs(cache, lock, ["busybox"])

    assert (snapshot(program.parent), os.access(program, os.X_OK)) == (before, True)


def test_a_copy_of_a_sealed_folder_is_intact(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/file").write_text("text")
    (tmp_path / "a/link").symlink_to("b")
    seal.seal(tmp_path / "a")

    assert seal.is_intact(shutil.copytree(tmp_path / "a", tmp_path / "copy", symlinks=True))


@pytest.fixture(scope="module")
def attesting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("attesting")
    make_key = ["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "key.pem"]
    subprocess.run(make_key, cwd=folder, check=True)
    write_system(folder, {"a": enclave(attest=True)})

    def build():
        result = ringmaster(
            "build", "-o", "out", "--attestation-key", "key.pem", cwd=folder, umask=0
        )
        assert result.returncode == 0, result.stderr
        return snapshot(folder / "out/image")

    return folder, build, build()


def test_only_its_owner_can_read_a_file_with_the_attestation_key(attesting):
    folder, *_ = attesting
    key = load_pem_private_key((folder / "key.pem").read_bytes(), None)
    secret = key.private_numbers().private_value.to_bytes(32)

    places = (folder / "out", workspace_path(cache_folder(), folder / "out"))
    files = [path for place in places for path in place.rglob("*") if path.is_file()]
    holders = {path.name: path.stat().st_mode for path in files if secret in path.read_bytes()}

    assert {"flash.bin", "secure-os.elf", "key"} <= holders.keys()
    assert not [path for path in files if path.name in holders and path.stat().st_mode & 0o077]


@pytest.mark.campaign
def test_a_damaged_intermediate_file_is_made_again(attesting):
    folder, build, image = attesting

    overwrite_unseen(workspace_path(cache_folder(), folder / "out") / "flash.bin")
    shutil.rmtree(folder / "out/image")

    assert build() == image


@pytest.mark.parametrize(
    ("command", "size"),
    [(["compose", HELLO, "-o", "small/out"], "256k"), (["sdk", "--c-only", "sdk"], "8m")],
)
def test_a_full_disk_is_named_and_leaves_nothing_half_made(tmp_path, command, size):
    (tmp_path / "small").mkdir()
    shutil.copy(cache_folder() / "current.lock", tmp_path)
    script = (
        f"mount -t tmpfs -o size={size} none small; mkdir small/cache; "
        "cp current.lock small/cache; "
        f'ln -s {cache_folder()}/downloads small/cache; "$@"; echo $?; find small -type f -size +1'
    )
    result = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *COMMAND, *command],
        cwd=tmp_path,
        env=os.environ | {"RINGMASTER_CACHE": "small/cache"},
        capture_output=True,
        text=True,
        check=False,
    )

    assert result.stdout.split() == ["1", "small/cache/current.lock"]
    assert "small/" in result.stderr.rpartition("error: ")[2]
    assert "No space left" in result.stderr
