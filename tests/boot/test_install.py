"""Installed outside the checkout, and run without root."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import tutorial
from support import copy_of_the_repository, snapshot

NOBODY = 65534
# Unlike a Python in root's home, every user can run this one.
SYSTEM_PYTHON = "/usr/bin/python3"


@pytest.fixture(scope="module")
def home():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def repository(home):
    return copy_of_the_repository(home / "repository")


def install(home, name, requirement, *options):
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", home / name], check=True)
    subprocess.run([home / name / "bin/pip", "install", "-q", *options, requirement], check=True)
    (package,) = (home / name).glob("lib/*/site-packages/ringmaster")
    return package


@pytest.fixture(scope="module")
def from_wheel(home, repository):
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", home, repository]
    subprocess.run(build, check=True)
    return install(home, "from-wheel", next(home.glob("*.whl")))


@pytest.mark.campaign
@pytest.mark.headline
def test_the_tutorial_from_a_wheel_as_an_ordinary_user(home, from_wheel):
    (folder := home / "user").mkdir()
    user = {}
    if os.geteuid() == 0:
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        os.chown(folder, NOBODY, NOBODY)
    environment = {"PATH": f"{home}/from-wheel/bin:/usr/bin:/bin", "HOME": str(folder)}
    environment |= {k: v for k, v in os.environ.items() if k == "RINGMASTER_MIRROR" or "proxy" in k}

    project = tutorial.follow(folder, env=environment, **user)

    assert (project / "system.lock").is_file()
    assert (folder / ".cache/ringmaster/inputs").is_dir()


@pytest.mark.campaign
def test_a_git_url_installs_the_same_files(home, repository, from_wheel):
    from_git = install(home, "from-git", f"git+file://{repository}", "--no-deps")

    def files(package):
        return {name: digest for name, digest in snapshot(package).items() if ".pyc" not in name}

    assert files(from_git) == files(from_wheel)
    assert "data/schemas/system.schema.json" in files(from_git)
