"""Sealed files over the kernel's vault, on a disk and a flash that fail. See sealed/machine.h."""

import os
import re
import shutil
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from ringmaster.tools.enrolment import enrol
from sealed_format import BLOCK, counters_in, unsealed
from support import ROOT

FOLDER = "/var/lib/sealed"
A, B = f"{FOLDER}/a", f"{FOLDER}/b"
VAULT_SIZE, CUT = 8192, 9
MODULES = ["chacha20", "poly1305", "chachapoly", "sha256"]


@pytest.fixture(scope="module")
def machine(tmp_path_factory, mbedtls):
    folder, harness = tmp_path_factory.mktemp("sealed"), ROOT / "tests/c/sealed"
    common = ["gcc", "-g", "-O1", "-ffunction-sections", f"-isystem{mbedtls}/include"]
    common += ["-DMBEDTLS_CONFIG_FILE=<stddef.h>", *(f"-DMBEDTLS_{m.upper()}_C" for m in MODULES)]
    theirs = [mbedtls / f"library/{m}.c" for m in (*MODULES, "platform_util", "constant_time")]
    subprocess.run([*common, "-O2", "-c", *theirs], cwd=folder, check=True)
    ours = [*harness.glob("*.c"), *ROOT.glob("sdk/posix/sealed/*.c"), "sdk/posix/mbedtls/sealing.c"]
    ours += ["sdk/lib/vault.c", "secure-os/features/vault.c"]
    flags = ["-D_GNU_SOURCE", "-D__ringmaster__", "-Wall", "-Werror", "-iquotetests/c/fuzz/fake"]
    flags += ["-Iabi", "-Isecure-os", "-Isdk/include", "-Isdk/posix/include"]
    flags += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-Wl,--gc-sections"]
    redirected = re.findall(r"(?m)^REDIRECT\(\w+, (\w+)", (harness / "database.c").read_text())
    # Only SQLite's calls are redirected. Any other call of Linux's would crash it.
    sqlite = folder / "sqlite.a"
    renamed = (f"--redefine-sym={name}=__wrap_{name}" for name in (*redirected, "getcwd"))
    library = subprocess.check_output(["gcc", "-print-file-name=libsqlite3.a"], text=True).strip()
    subprocess.run(["objcopy", *renamed, library, sqlite], check=True)
    flags += ["-no-pie", "-Wl,--unresolved-symbols=ignore-in-object-files"]
    linked = [*ours, *folder.glob("*.o"), sqlite, "-lm", "-o", folder / "machine"]
    subprocess.run([*common, *flags, *linked], cwd=ROOT, check=True)
    return folder / "machine"


class Device:
    def __init__(self, machine, folder, like=None):
        self.machine, self.folder, self.disk = machine, folder, folder / "disk"
        self.vault = folder / "vault.bin"
        if like:
            shutil.copytree(like.folder, folder)
        else:
            enrol(folder, VAULT_SIZE)
            self.disk.mkdir()

    def copy(self, name):
        return Device(self.machine, self.folder.with_name(str(name)), self)

    def boot(self, *words, **settings):
        """Its lines, as pairs of the first word and the rest."""
        environment = os.environ | {name.upper(): str(value) for name, value in settings.items()}
        command = [self.machine, self.folder, *map(str, words)]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode in (0, CUT), (settings, result)
        assert not result.stderr, settings
        return [tuple(line.split(" ", 1)) for line in result.stdout.splitlines()]

    def read(self, path):
        """Its text, or the name of the error."""
        said = dict(self.boot("get", path))
        return said["text"] if said["get"] == "ok" else said["get"]

    def take_disk_of(self, other):
        shutil.rmtree(self.disk)
        shutil.copytree(other.disk, self.disk)

    def files(self):
        return unsealed(self.disk, self.vault.read_bytes(), "sealer", FOLDER)


@pytest.fixture
def device(machine, tmp_path):
    return Device(machine, tmp_path / "device")


@pytest.fixture
def used(device):
    device.boot("put", A, "PLAINTEXT.", 1000, "put", B, "0123456789", 1000)
    return device


@pytest.mark.parametrize("seed", [1, 2])
def test_a_sealed_folder_behaves_as_one_of_linuxs_across_boots(device, tmp_path, seed):
    (plain := tmp_path / "plain").mkdir()

    for boot in range(3):
        device.boot("against", plain, 1200, seed=10 * seed + boot)

    expected = {str(p.relative_to(plain)): p.read_bytes() for p in plain.rglob("*") if p.is_file()}
    assert any(expected.values())
    assert device.files() == expected


def test_linux_sees_no_name_and_no_text(used):
    used.boot("mkdir", f"{FOLDER}/PLAINTEXT")

    assert sorted(path.name for path in used.disk.iterdir()) == ["0001", "0002", "index"]
    assert not any(b"PLAINTEXT" in path.read_bytes() for path in used.disk.iterdir())


def test_a_change_of_any_block_gives_an_error_or_the_truth(used):
    results = []
    for file in (used.disk / "0001", used.disk / "index"):
        whole = file.read_bytes()
        for at in range(100, len(whole), BLOCK):
            file.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
            results.append(used.read(A))
        file.write_bytes(whole)

    # Three blocks of data, their links, the table and the root.
    assert results.count("EBADMSG") == 6
    assert set(results) == {"EBADMSG", "PLAINTEXT." * 1000}


def swap(disk):
    first = (disk / "0001").read_bytes()
    (disk / "0002").replace(disk / "0001")
    (disk / "0002").write_bytes(first)


@pytest.mark.parametrize(
    "damage",
    [
        lambda disk: os.truncate(disk / "0001", (disk / "0001").stat().st_size - 1),
        lambda disk: os.truncate(disk / "0001", 0),
        lambda disk: os.truncate(disk / "index", 0),
        lambda disk: (disk / "0001").unlink(),
        lambda disk: (disk / "index").unlink(),
        lambda disk: [path.unlink() for path in disk.iterdir()],
        swap,
    ],
    ids=["cut", "emptied", "index-emptied", "deleted", "index-deleted", "all-deleted", "swapped"],
)
def test_damage_gives_an_error(used, damage):
    damage(used.disk)

    assert used.read(A) == "EBADMSG"


@pytest.mark.parametrize("names", [["0001"], ["index"], ["0001", "0002", "index"]], ids=str)
def test_what_is_rolled_back_gives_an_error(used, names):
    old = used.copy("old")
    used.boot("change", A, "new", 1)

    for name in names:
        shutil.copy(old.disk / name, used.disk)

    assert used.read(A) == "EBADMSG"


def test_a_deleted_file_cannot_be_brought_back(used):
    old = used.copy("old")
    used.boot("remove", A)

    assert used.read(A) == "ENOENT"
    assert not (used.disk / "0001").exists()
    used.take_disk_of(old)
    assert used.read(A) == "EBADMSG"


def test_another_devices_files_are_refused_and_left_as_they_are(used, machine, tmp_path):
    other = Device(machine, tmp_path / "other")
    other.take_disk_of(used)

    assert dict(other.boot("put", A, "x", 1))["put"] == other.read(A) == "EBADMSG"
    used.take_disk_of(other)
    assert used.read(A) == "PLAINTEXT." * 1000


def test_a_commit_that_was_cut_short_cannot_stand_in_for_a_later_one(used):
    withheld = used.copy("withheld")
    steps = int(dict(withheld.copy("trial").boot("change", A, "first", 1))["steps"])
    # The last steps keep the counter's record, and by then the disk has the whole commit.
    withheld.boot("change", A, "first", 1, cut=steps - 4)
    shutil.copy(withheld.vault, used.vault)

    used.boot("change", A, "other", 1)
    assert withheld.files()["a"].startswith(b"first")
    used.take_disk_of(withheld)

    assert used.read(A) == "EBADMSG"


def test_a_lost_folder_can_be_discarded_and_stays_so(used):
    old = used.copy("old")
    (used.disk / "index").unlink()

    said = dict(used.boot("discard", FOLDER, "put", B, "fresh", 1))

    assert (said["discard"], used.read(A), used.read(B)) == ("ok", "ENOENT", "fresh")
    used.take_disk_of(old)
    assert used.read(B) == "EBADMSG"


def test_fsync_fails_for_what_an_earlier_proxy_was_given(used):
    said = dict(used.boot("new-proxy", B, "get", B))

    assert (said["new-proxy"], said["text"]) == ("EIO", "0123456789" * 1000)


def test_a_device_that_is_not_enrolled_writes_nothing(device):
    device.vault.write_bytes(b"\xff" * VAULT_SIZE)

    assert dict(device.boot("put", A, "x", 1))["put"] == "ENODEV"
    assert not list(device.disk.iterdir())


def test_a_board_with_no_vault_and_no_seed_still_seals(device):
    device.vault.unlink()

    for text in ("one", "two"):
        device.boot("put", A, text, 5000, no_seed=1)
    data = (device.disk / "0001").read_bytes()

    assert device.read(A) == "two" * 5000
    blocks = [data[at : at + BLOCK] for at in range(0, len(data), BLOCK) if any(data[at:][:BLOCK])]
    assert len(set(blocks)) == len(blocks) == 5


def test_a_full_table_says_so_and_loses_nothing(used):
    before = counters_in(used.vault.read_bytes())

    assert dict(used.boot("fill", 1197))["fill"] == "ok"
    assert dict(used.boot("put", f"{FOLDER}/more", "x", 1))["put"] == "ENOSPC"
    assert used.read(A) == "PLAINTEXT." * 1000
    # The vault's sectors have filled up many times, and have kept the secret.
    after = counters_in(used.vault.read_bytes())
    assert after[16] > before[16] + 9
    assert [after[tag] for tag in (1, 2, 3, 4)] == [before[tag] for tag in (1, 2, 3, 4)]


def test_a_later_format_is_named_as_such(used):
    index = bytearray((used.disk / "index").read_bytes())
    index[16] = index[BLOCK + 16] = 2
    (used.disk / "index").write_bytes(index)

    assert used.read(A) == "EOPNOTSUPP"


def test_a_stored_folder_of_format_1_opens(device):
    with tarfile.open(ROOT / "tests/c/sealed/format-1.tar.xz") as archive:
        for member in (each for each in archive if each.isfile()):
            (device.folder / member.name).write_bytes(archive.extractfile(member).read())

    assert device.read(f"{FOLDER}/notes/today") == "format 1." * 600


def banked(device, **settings):
    """The transactions that it found, and the last that it confirmed."""
    lines = device.boot("database", settings.pop("transactions", 0), **settings)
    said = dict(lines)
    if "total" in said:
        assert (said["integrity"], said["total"], said["moved"]) == ("ok", "0", said["found"]), (
            lines
        )
    return said


@pytest.mark.parametrize("failure", ["cut", "fail"])
def test_sqlite_keeps_what_it_has_confirmed_wherever_it_is_stopped(device, failure):
    """From the first boot of an empty folder on. The boot that recovers is cut short too."""
    steps = int(banked(device.copy("whole"), transactions=4)["steps"])
    points = range(1, steps + 1, 1 if failure == "cut" else 5)

    def stop_at(step):
        own = device.copy(step)
        confirmed = int(
            banked(own, transactions=4, seed=step, **{failure: step}).get("confirmed", 0)
        )
        banked(own, cut=1 + step % 70, seed=step)
        said = banked(own, transactions=1)
        assert said["database"] == "ok", (step, said)
        assert confirmed <= int(said["found"]) <= confirmed + 1, (step, said)
        assert not any(b"PLAINTEXT" in path.read_bytes() for path in own.disk.iterdir())
        shutil.rmtree(own.folder)
        return int(said["found"])

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(stop_at, points))

    print(len(points), "points")
    assert len(points) > (400 if failure == "cut" else 80)
    assert set(found) == {0, 1, 2, 3, 4}
