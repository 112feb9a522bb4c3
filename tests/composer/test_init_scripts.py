"""The launchers' init scripts, on the host with a stand-in for the proxy."""

import os
import subprocess
import time

import pytest

from support import enclave, ringmaster, write_system

PROXY = """#!/bin/sh
trap '[ ! -e missed ] || { touch ended; exit; }; touch missed' TERM
touch started
for _ in $(seq 300); do sleep 0.1; done
"""


def appears(path):
    deadline = time.monotonic() + 20
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    return path.exists()


@pytest.mark.parametrize("race", ["a missed signal", "a stop amid the fork"])
def test_no_proxy_outlives_a_stop(tmp_path, race):
    description = write_system(tmp_path, {"a": enclave(shared_memory="16KiB")})
    ringmaster("compose", description, "-o", tmp_path / "out")
    script = (tmp_path / "out/launchers/ringmaster-a").read_text()
    for real, fake in (("/run/", "./"), ("/dev/console", "log"), ("cd / ", "cd . ")):
        script = script.replace(real, fake)
    if race == "a stop amid the fork":
        assert script.count(" &\n    child=") == 1
        script = script.replace(" &\n    child=", " &\n    sleep 2\n    child=")
    for name, text in {"launcher": script, "ringmaster-proxy": PROXY, "modprobe": ""}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    options = {"cwd": tmp_path, "env": {"PATH": f"{tmp_path}:{os.environ['PATH']}"}, "check": True}

    subprocess.run(["./launcher", "start"], **options)
    assert appears(tmp_path / "started")
    subprocess.run(["./launcher", "stop"], **options)

    assert appears(tmp_path / "ended")
