"""`ringmaster-status`, on what Linux's module gives it."""

import json
import os
import subprocess

import pytest

from support import HELLO, ROOT, ringmaster

PROC = """\
linux - restarts=2 last_restart=watchdog
enclave loop state=restarting restarts=1 jobs=9007199254740993 overruns=3 misses=0 \
longest_run_ns=41000 worst_response_ns=97000 last_stop=watchdog exit_status=0 fault=watchdog \
pc=0x10040 lr=0x10100 backtrace=0x10100,0x10200
enclave once state=stopped restarts=0 jobs=1 overruns=0 misses=0 longest_run_ns=1000 \
worst_response_ns=2000 last_stop=exit exit_status=-3 fault=none pc=0x0 lr=0x0 backtrace=
enclave vault state=running restarts=0
"""


@pytest.fixture
def status(tmp_path):
    (tmp_path / "proc").write_text(PROC)

    def run(*arguments, source="proc"):
        command = [ROOT / "normal-world/status/ringmaster-status", *arguments]
        settings = os.environ | {"RINGMASTER_STATUS_FILE": str(tmp_path / source)}
        return subprocess.run(command, env=settings, capture_output=True, text=True, check=False)

    return run


def test_the_json_is_exact(status):
    result = json.loads(status("--format", "json").stdout)
    loop, once, vault = result["enclaves"].values()

    assert result["linux"] == {"restarts": 2, "last_restart": "watchdog"}
    assert (loop["jobs"], loop["exit_status"]) == (2**53 + 1, None)
    assert loop["last_fault"]["backtrace"] == ["0x10100", "0x10200"]
    assert (once["exit_status"], once["last_fault"]) == (-3, None)
    assert (vault["is_secret"], vault["jobs"], vault["state"]) == (True, None, "running")


def test_the_text_has_a_row_and_the_last_stop_of_each(status):
    lines = [" ".join(line.split()) for line in status().stdout.splitlines()]

    assert lines[1:] == [
        "loop restarting 9007199254740993 3 0 1 41us 97us",
        "once stopped 1 0 0 0 1us 2us",
        "vault running - - - 0 - -",
        "loop last fault: its watchdog expired, at pc 0x10040, lr 0x10100",
        "loop backtrace: 0x10100 0x10200",
        "once last exited with status -3",
        "vault: its labels keep the rest secret",
        "Linux is in its restart 2, after a silence",
    ]


def test_wrong_usage_and_a_missing_module_differ(status):
    assert status("--format", "xml").returncode == 2
    assert "module is not loaded" in status(source="none").stderr


def test_a_backtrace_needs_the_build_that_ran(tmp_path):
    result = ringmaster("backtrace", HELLO, "-o", tmp_path, input="")

    assert (result.returncode, "has no programs" in result.stderr) == (2, True)
