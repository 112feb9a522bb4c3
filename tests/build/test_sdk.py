"""The installed SDK, used as the Yocto recipes use it."""

import re
import subprocess

import pytest
from elftools.elf.elffile import ELFFile

from compilers import ENCLAVE_COMPILER, current_sdk
from ringmaster import compiler
from ringmaster.base.host import CROSS
from ringmaster.checks.linked import program_can_be_loaded
from ringmaster.platform.runtimes import RUNTIMES
from support import EXAMPLES, ROOT, enclave, program, ringmaster, write_program, write_system

# As in hosted C, this main needs no return, so it builds without a warning.
CODE = "#include <ringmaster.h>\nchar big[70000];\nint main(void) { rm_print(big, 1); }\n"


def make(*arguments):
    tools = [f"CC={CROSS}gcc", f"AR={CROSS}ar", f"OBJCOPY={CROSS}objcopy"]
    return subprocess.run(["make", "-s", *tools, *arguments], capture_output=True, text=True)


def test_both_builders_agree_on_what_fits(tmp_path):
    source, destination = write_program(tmp_path / "p", CODE), f"DESTDIR={tmp_path}/root"
    assert make("-C", ROOT / "sdk", f"O={tmp_path}/sdk", destination, "install").returncode == 0
    rules = ["-f", tmp_path / "root/usr/lib/ringmaster/sdk/enclave.mk", f"O={tmp_path}", "NAME=p"]
    assert make(*rules, f"SOURCE={source}").stderr == ""

    refusal = make(*rules, destination, "MEMORY=32768", "install").stderr
    needed = int(re.search(r"p needs (\d+) bytes", refusal)[1])

    for memory, fits in ((needed - 4096, False), (needed, True)):
        verdict = compiler.check(write_system(tmp_path, {"p": enclave(source, memory=memory)}))
        (planned,) = compiler.make_plan(verdict).enclaves
        faults = list(program_can_be_loaded(planned, tmp_path / "stripped/p.elf", ()))
        assert (not faults) == fits
        assert (make(*rules, destination, f"MEMORY={memory}", "install").returncode == 0) == fits


def test_the_least_memory_that_check_takes_is_what_an_empty_posix_program_needs(tmp_path):
    source = write_program(tmp_path / "p", "int main(void) { return 0; }") / "main.c"
    link = [current_sdk() / ENCLAVE_COMPILER, "-s", source, "-o", tmp_path / "p.elf"]
    subprocess.run(link, check=True)
    least = RUNTIMES["posix"].least_memory

    for memory, fits in ((least - 4096, False), (least, True)):
        given = enclave(binary="p.elf", runtime="posix", memory=memory) | {"source": None}
        assert (ringmaster("check", write_system(tmp_path, {"p": given})).returncode == 0) == fits


def test_the_recipes_check_refuses_writable_code_too(tmp_path):
    code = '__attribute__((section(".data.x,\\"awx\\"//"))) int main(void) { return 0; }'
    make("-C", ROOT / "sdk", f"O={tmp_path}")
    rules = ["-f", ROOT / "sdk/enclave.mk", f"O={tmp_path}", f"LIBRARY={tmp_path}/libringmaster.a"]
    assert make(*rules, "NAME=p", f"SOURCE={write_program(tmp_path / 'p', code)}").returncode == 0

    command = [ROOT / "sdk/check-enclave", tmp_path / "stripped/p.elf", "1000000"]
    result = subprocess.run(command, capture_output=True, text=True)

    assert (result.returncode, "neither code" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("source", "code", "variables"),
    [(EXAMPLES / "enclaves/hello", 3784, 11528), (program("once"), 6552, 7432)],
)
def test_a_program_that_fitted_its_memory_still_does(tmp_path, source, code, variables):
    """Users size `memory` to the page, so what every program links must not grow."""
    assert make("-C", ROOT / "sdk", f"O={tmp_path}").returncode == 0
    library = f"LIBRARY={tmp_path}/libringmaster.a"
    make("-f", ROOT / "sdk/enclave.mk", f"O={tmp_path}", "NAME=p", f"SOURCE={source}", library)

    with (tmp_path / "p.elf").open("rb") as file:
        sizes = {section.name: section["sh_size"] for section in ELFFile(file).iter_sections()}
    assert sizes[".text"] <= code
    assert sizes[".data"] + sizes[".bss"] <= variables
