"""Message queues, named semaphores and shared memory objects, which are the enclave's own."""

import re

import pytest

from support import enclave, program

PARTS = re.findall(r"RUN\((\w+)\);", (program("posix/ipc") / "main.c").read_text())


@pytest.fixture(scope="module")
def run(lab):
    settings = {"runtime": "posix", "memory": "768KiB", "shared_memory": "32KiB", "threads": 2}
    ipc = enclave(program("posix/ipc"), **settings, core=1, period="4ms", budget="2ms")
    return lab.boot({"ipc": ipc}, "ipc exited with status 0")


@pytest.mark.parametrize("part", PARTS)
def test_every_check_holds(run, part):
    figures = run.figures(part)

    assert (figures["checks"] > 0, figures["failed_line"]) == (True, 0)
