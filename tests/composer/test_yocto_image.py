"""Yocto's root file system and kernel: users' IDs, a read-only root, and the kernel's options."""

import subprocess

import pytest

from ringmaster import compiler
from ringmaster.compiler import make_plan
from support import ROOT, composed, enclave, write_system

KERNEL = ROOT / "meta-ringmaster/recipes-kernel"
GUARD_FRAGMENT = KERNEL / "linux/files/ringmaster-guard.cfg"
FRAGMENTS = sorted({*(KERNEL / "linux/files").glob("*.cfg")} - {GUARD_FRAGMENT})


def proxied(**proxy):
    return enclave(shared_memory="16KiB", proxy=proxy)


def users_of(folder, enclaves):
    accounts = make_plan(compiler.check(write_system(folder, enclaves))).linux.accounts
    return {name: int(number) for name, number in (each.split(":") for each in accounts)}


def test_a_users_id_depends_on_its_name_alone(tmp_path):
    before = users_of(tmp_path, {"logger": proxied()})
    after = users_of(tmp_path, {"a": proxied(), "b": proxied(user="pilot"), "logger": proxied()})

    # Files on users' devices have this number. No release may change it.
    assert before == {"rm-logger": 2037415993}
    assert (after["rm-logger"], len(set(after.values()))) == (2037415993, 3)


def test_two_users_with_one_id_are_refused(tmp_path):
    enclaves = {"a": proxied(user="u4993"), "b": proxied(user="u14819")}

    (fault,) = compiler.check(write_system(tmp_path, enclaves)).diagnostics

    assert fault.message == "the users `u4993` and `u14819` would have the same ID"


@pytest.mark.parametrize(
    ("proxy", "refused"),
    [
        ({"directory": "/var/lib/a", "stdout": "/var/log/a.log", "write": ["/run/a"]}, []),
        ({"read": ["/opt/maps"], "stdin": "/etc/issue", "stderr": "/var/tmp/errors"}, []),
        ({"user": "root", "write": ["/", "/dev/ttyS0", "/var/lock/a"]}, []),
        ({"directory": "/srv/a", "stderr": "/var/library/a"}, ["/srv/a", "/var/library/a"]),
        ({"write": ["/var/lib/a", "/var/cache/a"]}, ["/var/cache/a"]),
    ],
)
def test_a_read_only_root_is_refused_only_the_paths_on_it(tmp_path, proxy, refused):
    enclaves = {"a": proxied(**proxy)}

    faults = compiler.check(write_system(tmp_path, enclaves, linux={"read_only": True})).diagnostics
    out = composed(write_system(tmp_path, enclaves), tmp_path / "out")

    assert [each.message for each in faults] == [f"{path} is read-only" for path in refused]
    # BitBake refuses the same, should the feature be switched on elsewhere.
    recipe = next(out.glob("meta-test/**/*-image.bb")).read_text()
    assert ('RINGMASTER_ROOT_WRITERS = "a"' in recipe) == bool(refused)
    assert "read-only-rootfs" not in recipe


def test_the_key_switches_the_image_feature_on(tmp_path):
    out = composed(write_system(tmp_path, {}, linux={"read_only": True}), tmp_path / "out")

    assert "read-only-rootfs" in next(out.glob("meta-test/**/*-image.bb")).read_text()


@pytest.mark.parametrize(
    ("old", "new", "lacking"),
    [
        ("", "", []),
        ("CONFIG_IO_URING=y", "# CONFIG_IO_URING is not set", ["CONFIG_IO_URING=y"]),
        ("CONFIG_EXT4_FS=y", "CONFIG_EXT4_FS=m", ["CONFIG_EXT4_FS=y"]),
        ("CONFIG_NET=y", "CONFIG_NET=y2\nX_CONFIG_NET=y", ["CONFIG_NET=y"]),
        ("yama,landlock,bpf", "landlock", []),
        ("yama,landlock,bpf", "yama,bpf", ["landlock in CONFIG_LSM"]),
    ],
)
def test_the_build_stops_at_a_kernel_option_that_has_not_taken_effect(tmp_path, old, new, lacking):
    whole = "".join(path.read_text() for path in FRAGMENTS) + 'CONFIG_LSM="yama,landlock,bpf"\n'
    (tmp_path / "config").write_text(whole.replace(old, new))

    command = ["sh", KERNEL / "module/files/check-kernel-config", tmp_path / "config", *FRAGMENTS]
    result = subprocess.run(command, capture_output=True, text=True, check=False)

    assert (result.returncode, result.stderr.splitlines()[1:]) == (bool(lacking), lacking)


@pytest.mark.parametrize(
    ("modules", "lacking"), [("landlock,bpf", []), ("landlock", ["bpf in CONFIG_LSM"])]
)
def test_the_guard_needs_its_security_module_to_start(tmp_path, modules, lacking):
    (config := tmp_path / "config").write_text(
        f'{GUARD_FRAGMENT.read_text()}CONFIG_LSM="{modules}"\n'
    )

    command = ["sh", KERNEL / "module/files/check-kernel-config", config, GUARD_FRAGMENT]
    result = subprocess.run(command, capture_output=True, text=True, check=False)

    assert (result.returncode, result.stderr.splitlines()[1:]) == (bool(lacking), lacking)
