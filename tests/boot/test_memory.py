"""The stack and the heap of one enclave: neither takes the other's, and an overflow is named."""

import re

import pytest
from elftools.elf.elffile import ELFFile

from ringmaster.base.addresses import whole_pages
from support import enclave, program

MEBIBYTE = {"runtime": "posix", "memory": "1MiB", "shared_memory": "32KiB", "budget": "3ms"}
TASK = {"period": "100ms", "budget": "500us"}


@pytest.fixture(scope="module")
def run(lab):
    enclaves = {
        "elastic": enclave(program("posix/reuse"), args=[800], **MEBIBYTE),
        "fixed": enclave(program("posix/reuse"), args=[200], stack="256KiB", core=1, **MEBIBYTE),
        "outgrown": enclave(program("posix/reuse"), args=[80], stack="64KiB", core=1, **MEBIBYTE),
        "leap": enclave(program("posix/leap"), args=[100_000], runtime="posix", memory="256KiB"),
        "task": enclave(program("leap_task"), budget="2ms", tasks={"below": TASK, "leaper": TASK}),
    }
    for name in ("elastic", "fixed"):
        enclaves[name]["proxy"] = {"stdout": f"/tmp/{name}.out"}
    after = """
        until [ -s /tmp/elastic.out ] && [ -s /tmp/fixed.out ]; do sleep 0.1; done
        sleep 2; cat /tmp/*.out; echo finished
    """
    booted = lab.boot(enclaves, after=after, until="finished")
    booted.program_size = size_of(lab.output / "image/enclaves/elastic.elf")
    return booted


def size_of(path):
    """In KiB. It moves by a page where the linker leaves room for an erratum's veneer."""
    with path.open("rb") as file:
        segments = [each.header for each in ELFFile(file).iter_segments("PT_LOAD")]
    last = segments[-1]
    return (whole_pages(last.p_offset + last.p_filesz) + whole_pages(last.p_memsz)) >> 10


def test_what_the_heap_has_freed_serves_the_stack_and_then_the_heap_again(run):
    figures = run.figures("elastic")
    reservation, guard, allocators_own = 32, 4, 8

    assert figures["malloc"] == 1024 - run.program_size - reservation - guard - allocators_own
    assert figures["again"] > figures["malloc"] - 32


@pytest.mark.parametrize("name", ["elastic", "fixed"])
def test_realloc_reaches_about_what_malloc_does(run, name):
    figures = run.figures(name)

    assert figures["realloc"] > 0.95 * figures["malloc"]


def test_the_heap_never_gets_the_stacks_reservation(run):
    elastic, fixed = run.figures("elastic"), run.figures("fixed")

    assert (elastic["stack"], fixed["stack"]) == (32, 256)
    assert elastic["malloc"] - fixed["malloc"] == 256 - 32


def test_a_coroutine_gets_what_it_has_freed_and_nothing_of_mains_stack(run):
    elastic, fixed = run.figures("elastic"), run.figures("fixed")

    assert 256 <= elastic["coroutine"] < elastic["again"]
    assert fixed["coroutine"] == fixed["again"]


def test_a_coroutine_gets_the_whole_heap_while_main_has_kept_to_its_reservation(run):
    figures = run.figures("elastic")

    assert figures["early"] >= figures["again"]


@pytest.mark.parametrize("name", ["outgrown", "leap", "task"])
def test_an_overflow_faults_and_is_called_one(run, name):
    assert re.search(rf"\b{name} was stopped: stack overflow at 0x", run.console)
