"""Minimal Debian systems in chroots. They have nothing that this machine has installed."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from emulator_turns import turn
from ringmaster.backends.quick_image.apt import find_mirror
from support import copy_of_the_repository

# How this machine reaches its package registries.
NETWORK_FILES = ("/etc/hosts", "/etc/resolv.conf", "/etc/pip.conf")
NETWORK_VARIABLES = {"PIP_INDEX_URL", "http_proxy", "https_proxy", "no_proxy"}
LOCAL_CERTIFICATES = "usr/local/share/ca-certificates"

ENTER = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$@"'


class Root:
    def __init__(self, path):
        self.path = path

    def run(self, script, user="0:0", offline=False, **variables):
        environment = {name: os.environ[name] for name in NETWORK_VARIABLES & os.environ.keys()}
        environment |= {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"} | variables
        # The mounts end with the command.
        command = ["unshare", "--mount", *(["--net"] if offline else []), "sh", "-c", ENTER]
        command += [self.path, f"--userspec={user}", self.path, "sh", "-ec", script]
        result = subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        assert result.returncode == 0, result.stdout[-6000:]
        return result.stdout

    def boot(self, script, **options):
        """For a script that starts QEMU."""
        with turn():
            return self.run(script, **options)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return copy_of_the_repository(tmp_path_factory.mktemp("source") / "repository")


@pytest.fixture(scope="session")
def new_root(tmp_path_factory):
    assert os.geteuid() == 0, "debootstrap and chroot need root"
    folder = tmp_path_factory.mktemp("roots")

    def make(release, name):
        if not (minimal := folder / release).exists():
            command = ["debootstrap", "--variant=minbase", release, minimal, find_mirror()]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            for file in (each for each in NETWORK_FILES if Path(each).exists()):
                shutil.copy(file, minimal / file.lstrip("/"))
            if Path("/", LOCAL_CERTIFICATES).is_dir():
                shutil.copytree(Path("/", LOCAL_CERTIFICATES), minimal / LOCAL_CERTIFICATES)
        subprocess.run(["cp", "-a", minimal, folder / f"{release}-{name}"], check=True)
        return Root(folder / f"{release}-{name}")

    yield make
    shutil.rmtree(folder)
