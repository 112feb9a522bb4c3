"""One device over several boots: its keys, counters, calendar, sealed files and updates."""

import errno
import re
from types import SimpleNamespace

import pytest

from ringmaster.tools.qemu.machine import QUICK_BOOT
from support import ROOT, enclave, ringmaster, write_makers_keys, write_system

pytestmark = pytest.mark.campaign

PROGRAMS = ROOT / "tests/boot/enclaves/posix"
POSIX = {"runtime": "posix", "memory": "384KiB", "shared_memory": "64KiB", "budget": "2ms"}
START_OF_2040 = 2208988800
LIVES = r"""
store=/var/lib/ledger/encrypted
updates=/var/lib/ringmaster/updates/ledger
settle() { while [ -e /run/ledger/busy ]; do sleep 0.05; done; }
replace() { touch /run/ledger/busy /run/ledger/update; }
offer() { mkdir -p $updates; for each; do cp /opt/$each.update $updates; done; }
launcher=/etc/init.d/ringmaster-ledger
echo x >>/var/lib/lives
case $(wc -l </var/lib/lives) in
1)
    until [ -s $store/0001 ]; do sleep 0.05; done
    date -s 2099-01-01
    offer good; replace; settle
    cp -a $store /var/lib/old
    sleep 2.5
    offer bad forged foreign; replace; settle
    ls $updates
    echo "plain: count=$(grep -rl PLAINTEXT /var/lib | wc -l)"
    rm $updates/*; offer old
    ;;
2)
    until [ -e $updates/old.update.refused ]; do sleep 0.05; done
    sleep 0.5; $launcher stop; offer good; touch /run/ledger/busy; $launcher start; settle
    cp /var/lib/old/* $store
    replace; settle
    offer idle; replace; settle
    sleep 3.5
    rm $updates/idle.update
    ;;
3)
    until [ -e $updates/good.update.refused ]; do sleep 0.05; done
    ;;
esac
sync; echo "life is over"
"""


def describe(folder, files=(), **ledger):
    sealed = ["/var/lib/ledger", "/srv/open/shut"]
    own = POSIX | {
        "start": "proxy",
        "update": {"key": "maker.pub", "trial": "2s"},
        "attest": True,
        "keys": True,
        "counters": ["starts"],
        "proxy": {"sealed": sealed, "directory": sealed[0], "write": ["/run/ledger", "/srv/open"]},
    }
    secret = {"secrecy": ["diary"], "keys": True, "proxy": {"sealed": ["/var/lib/recluse"]}}
    enclaves = {
        "ledger": enclave(PROGRAMS / "ledger", **own | ledger),
        "recluse": enclave(PROGRAMS / "recluse", **POSIX | secret),
        "teller": enclave(PROGRAMS / "recluse", args=["tell"], declassify=["diary"], **POSIX),
    }
    linux = {
        "files": {f"/opt/{each.name}": str(each) for each in files},
        "services": {"lives": {"command": ["sh", "-c", LIVES], "restart": "never"}},
        "kernel_args": list(QUICK_BOOT),
    }
    channels = {"findings": {"senders": ["recluse"], "receivers": ["teller"], "size": "128B"}}
    return write_system(folder, enclaves, channels=channels, linux=linux)


@pytest.fixture(scope="module")
def device(lab):
    def signed(name, version, *cflags, key="maker.pem", **changes):
        description = describe(lab.folder, cflags=[f"-DVERSION={version}", *cflags], **changes)
        file, options = lab.folder / f"{name}.update", ("--version", version, "--lock", lab.lock)
        result = ringmaster("sign", description, *options, "--key", key, "-o", file, cwd=lab.folder)
        assert result.returncode == 0, result.stderr
        return file

    def boot():
        places = "-o", lab.output, "--lock", lab.lock, "--state", lab.folder / "state"
        ending = "--until", "life is over", "--until", "recluse: ", "--timeout=240s"
        result = ringmaster("run", description, *places, *ending)
        (lab.folder / "console.txt").write_text(result.stdout)
        assert result.returncode == 0, result.stdout + result.stderr
        return lab.run_with(result.stdout)

    write_makers_keys(lab.folder)
    write_makers_keys(lab.folder, "forger")
    files = [
        signed("old", 2),
        signed("good", 3),
        signed("bad", 4, "-DIS_BAD"),
        signed("forged", 5, key="forger.pem", update={"key": "forger.pub"}),
        signed("foreign", 6, budget="3ms"),
        signed("idle", 7, "-DIS_IDLE"),
    ]
    description = describe(lab.folder, files)
    return SimpleNamespace(boot=boot, first=boot(), lab=lab)


@pytest.fixture(scope="module")
def second(device):
    return device.boot()


def starts(run):
    return [run.figures(each) for each in re.findall(r"(start\d+):", run.console)]


def refusals(run):
    return dict(re.findall(r"sets aside \S+/(\w+)\.update: (.*)", run.console))


@pytest.mark.headline
def test_an_update_runs_and_a_bad_one_falls_back_with_the_sealed_files_whole(device):
    assert [each["history"] for each in starts(device.first)] == [1, 13, 134, 1343]
    assert refusals(device.first) == {
        "bad": "it has failed during its trial",
        "forged": "it is damaged, or the maker has not signed it",
        "foreign": "it was signed for another enclave, or another description",
    }


@pytest.mark.headline
def test_an_updates_fault_is_traced_to_its_own_source(device):
    lab = device.lab
    places = "-o", lab.folder / "build/test.ledger-4", "--lock", lab.lock
    result = ringmaster(
        "backtrace", lab.folder / "system.yaml", *places, input=device.first.console
    )
    source = (PROGRAMS / "ledger/main.c").read_text().splitlines()

    assert f"main.c:{source.index('    __builtin_trap();') + 1}, in main" in result.stdout
    assert "(unless it ran another version" in device.first.console


@pytest.mark.headline
def test_a_key_depends_on_the_enclave_and_the_label_and_not_the_program(device):
    ((one, two),) = {(each["one"], each["two"]) for each in starts(device.first)}

    assert len({0, one, two, device.first.figures("recluse")["one"]}) == 4


@pytest.mark.headline
def test_a_secret_goes_to_a_sealed_folder_and_nowhere_else(device):
    found = device.first.figures("recluse")

    assert (found["sealed"], found["plain"], found["network"]) == (0, errno.EACCES, errno.EACCES)
    assert device.first.figures("plain") == {"count": 0}
    assert "PLAINTEXT" not in device.first.console


@pytest.mark.headline
@pytest.mark.parametrize(
    ("version", "update", "status"), [(1, None, 0), (3, None, 1), (3, "good", 0), (1, "good", 1)]
)
def test_a_statement_names_the_program_that_runs(device, version, update, status):
    lab, said = device.lab, re.search(rf"statement of {version}: (\w+)", device.first.console)[1]
    options = "--manifest", lab.output / "image/manifest.json", "--nonce=07"
    options += "--device", lab.folder / "state/device.pub"
    options += ("--update", lab.folder / f"{update}.update") if update else ()

    assert ringmaster("verify", "-", *options, input=said).returncode == status


def test_older_versions_are_refused_in_the_next_boot(second):
    assert refusals(second) == {"old": "a newer version has run well, or is in the image"}
    assert {each["version"] for each in starts(second)} == {3, 7}


def test_keys_counters_and_files_last_and_a_rollback_is_noticed(device, second):
    assert second.figures("start5")["one"] == device.first.figures("start1")["one"]
    assert [each["history"] for each in starts(second)] == [13433, *[-errno.EBADMSG] * 2]


def test_the_calendar_keeps_its_floor_and_not_what_linux_has_said(device, second):
    assert device.first.figures("start1")["time"] < START_OF_2040
    assert device.first.figures("start2")["time"] > START_OF_2040 + 10**9
    assert 0 <= second.figures("start5")["time"] - START_OF_2040 < 600


def test_an_update_that_sleeps_through_its_trial_has_passed_it(device, second):
    assert "ledger was stopped" in second.console
    assert refusals(device.boot()) == {"good": "a newer version has run well, or is in the image"}


def test_another_device_has_other_keys(device, second):
    (device.lab.folder / "state").rename(device.lab.folder / "first-device")

    assert device.boot().figures("start1")["one"] != second.figures("start5")["one"]


@pytest.mark.headline
def test_nothing_is_written_in_the_clear_through_a_link_to_a_sealed_folder(device):
    assert device.first.figures("links") == {"alone": errno.EACCES, "within": errno.EACCES}
