"""Threads that use one descriptor at once, close it under each other, or stall on it."""

import re

import pytest

from support import enclave, program

SOURCE = program("posix/sharing")
PARTS = re.findall(r"RUN\((\w+)\);", (SOURCE / "main.c").read_text())


@pytest.fixture(scope="module")
def run(lab):
    settings = {"runtime": "posix", "memory": "1MiB", "shared_memory": "128KiB", "threads": 3}
    timing = {"core": 1, "period": "4ms", "budget": "2ms"}
    # The port is what lets it make a pair of sockets.
    sharing = enclave(SOURCE, **settings, **timing, proxy={"connect": ["tcp/1"]})
    return lab.boot({"sharing": sharing}, "finished")


@pytest.mark.parametrize("part", PARTS)
def test_every_check_holds(run, part):
    figures = run.figures(part)

    assert (figures["checks"] > 0, figures["failed_line"]) == (True, 0)
