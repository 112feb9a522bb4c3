"""The lock file, the cache and the mirror."""

import hashlib
import json
import os
import shutil

import pytest

from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.backends.quick_image.packages import INPUTS, ON_DEMAND
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import cache_folder


@pytest.fixture
def lock(tmp_path):
    obtain_inputs(cache_folder(), tmp_path / "system.lock")
    return tmp_path / "system.lock"


@pytest.fixture
def cache(tmp_path, lock):
    """A warm cache that a test may harm."""
    copy = tmp_path / "cache"
    (copy / "inputs").mkdir(parents=True)
    for folder in obtain_inputs(cache_folder(), lock).folders.values():
        (copy / "inputs" / folder.name).symlink_to(folder)
    shutil.copy(lock, copy / "current.lock")
    return copy


@pytest.fixture
def offline(tmp_path, monkeypatch):
    monkeypatch.setenv("RINGMASTER_MIRROR", f"file:{tmp_path}/no-mirror")


def edit_busybox(lock, **changes):
    content = json.loads(lock.read_text())
    content["inputs"]["busybox"][0] |= changes
    lock.write_text(json.dumps(content))


def test_the_lock_has_versions_and_hashes_but_no_place(lock):
    inputs = json.loads(lock.read_text())["inputs"]
    pins = [pin for each in inputs.values() for pin in each]

    assert inputs.keys() == INPUTS.keys() - set(ON_DEMAND)
    assert "libc6" not in {pin["package"] for pin in pins}
    assert all(pin["version"] and len(pin["sha256"]) == 64 for pin in pins)
    assert "/" not in lock.read_text()


def test_a_warm_cache_needs_no_mirror(lock, cache, offline):
    lock.write_bytes(b"\xef\xbb\xbf" + lock.read_bytes().replace(b"\n", b"\r\n"))
    before = lock.read_bytes()

    assert obtain_inputs(cache, lock).kernel.is_file()
    assert lock.read_bytes() == before


def test_an_old_lock_gains_what_it_lacks_and_keeps_the_rest(lock):
    later = ("mbedtls", "libseccomp", "tools", "compiler", "qemu-libraries")
    whole = json.loads(lock.read_text())
    older = {name: pins for name, pins in whole["inputs"].items() if name not in later}
    lock.write_text(json.dumps(whole | {"inputs": older}))

    inputs = obtain_inputs(cache_folder(), lock)

    assert json.loads(lock.read_text()) == whole
    assert (inputs.folders["mbedtls"] / "library/sha256.c").is_file()


def test_an_old_lock_gains_musl_only_for_a_system_that_needs_it(lock):
    whole = json.loads(lock.read_text())
    older = whole | {"inputs": {n: pins for n, pins in whole["inputs"].items() if n != "musl"}}
    lock.write_text(json.dumps(older))

    assert "musl" not in obtain_inputs(cache_folder(), lock).folders
    assert json.loads(lock.read_text()) == older

    musl = obtain_inputs(cache_folder(), lock, ["musl"]).folders["musl"]
    assert json.loads(lock.read_text()) == whole
    # The fix of CVE-2025-26519, which upstream's 1.2.5 lacks.
    assert "if (k>4) goto ilseq;" in (musl / "src/locale/iconv.c").read_text()


def test_a_new_project_gets_the_cached_versions_offline(lock, cache, offline, tmp_path):
    os.utime(cache / "current.lock", (0, 0))

    obtain_inputs(cache, tmp_path / "new.lock")

    assert (tmp_path / "new.lock").read_text() == lock.read_text()


def test_a_cold_cache_offline_says_what_to_set(offline, tmp_path):
    with pytest.raises(RingmasterError, match="package lists") as failure:
        obtain_inputs(tmp_path / "cache", tmp_path / "system.lock")

    assert "RINGMASTER_MIRROR" in failure.value.hint
    assert not (tmp_path / "system.lock").exists()


def test_an_unsigned_mirror_is_refused(tmp_path, monkeypatch):
    for suite in ("bookworm", "bookworm-backports", "trixie"):
        folder = tmp_path / "mirror/dists" / suite
        folder.mkdir(parents=True)
        empty = hashlib.sha256().hexdigest()
        (folder / "Release").write_text(f"Codename: {suite}\nSHA256:\n {empty} 0 main/x\n")
    monkeypatch.setenv("RINGMASTER_MIRROR", f"file:{tmp_path}/mirror")

    with pytest.raises(RingmasterError, match="is not signed"):
        obtain_inputs(tmp_path / "cache", tmp_path / "system.lock")


def test_the_lock_is_honoured_and_never_replaced(lock, cache):
    original = lock.read_text()
    for change, complaint in (
        ({"sha256": "0" * 64}, "SHA-256"),
        ({"version": "1:0.1-1"}, "cannot download busybox-static 1:0.1-1"),
    ):
        lock.write_text(original)
        edit_busybox(lock, **change)
        edited = lock.read_text()

        with pytest.raises(RingmasterError, match=complaint):
            obtain_inputs(cache, lock)

        assert lock.read_text() == edited


@pytest.mark.parametrize(
    "content", [b"", b"<<<<<<< HEAD\n", b"\xff", b'{"format": 2}', b'{"format": 1, "inputs": {}}']
)
def test_a_damaged_lock_is_explained_and_kept(tmp_path, content):
    (tmp_path / "system.lock").write_bytes(content)

    with pytest.raises(RingmasterError, match=r"system\.lock"):
        obtain_inputs(tmp_path / "cache", tmp_path / "system.lock")

    assert (tmp_path / "system.lock").read_bytes() == content


def test_a_lock_cannot_pass_options_to_apt(lock, cache):
    edit_busybox(lock, package="-oDir=/")

    with pytest.raises(RingmasterError, match=r"inputs\.busybox\.0\.package"):
        obtain_inputs(cache, lock)
