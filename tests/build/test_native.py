"""`ringmaster native`."""

import pytest

from support import EXAMPLES, enclave, ringmaster, write_program, write_system

RING = """#include <ringmaster.h>
int main(int argc, char **argv)
{
    volatile char *name = (char[2]){0};

    rm_printf("%s [%s] [%s] %s\\n", argv[0], argv[1], rm_getenv("TEXT"),
              rm_getenv("PATH") ? "and ours" : "alone");
    rm_wait_period();
    name[argc - 1] = 1;
    return 7;
}
"""
AWKWARD = "a 'b' \"c\" $d\n*"
PRINTED = f"mine [{AWKWARD}] [{AWKWARD}] alone\n"


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native") / "my $(project)"
    write_program(folder / "it's code", RING)
    write_program(folder / "broken", "int main(void)\n{\n    return nonsense;\n}\n")
    settings = {"shared_memory": "16KiB", "env": {"TEXT": AWKWARD}}
    enclaves = {
        "mine": enclave("it's code", args=[AWKWARD], **settings),
        "overflows": enclave("it's code", args=["1", "2"], **settings),
        "broken": enclave("broken"),
        "primes": enclave(
            EXAMPLES / "enclaves/primes", runtime="posix", memory="256KiB", args=["100"]
        ),
        "recipe": enclave(recipe="mine") | {"source": None},
    }
    write_system(folder, enclaves)

    def run(*arguments, **options):
        return ringmaster("native", "system.yaml", *arguments, "--sanitize", cwd=folder, **options)

    return run


def test_a_ring_program_gets_its_arguments_and_variables_and_gives_its_status(native):
    result = native("mine")

    assert (result.returncode, result.stdout, result.stderr) == (7, PRINTED, "")


def test_a_posix_program_runs_on_this_machines_c_library(native):
    assert native("primes").stdout == "There are 25 primes below 100, and x / ln x gives 21.7\n"


def test_a_sanitizer_names_the_users_file(native):
    result = native("overflows")

    assert result.returncode == 1
    assert "my $(project)/it's code/main.c:9" in result.stderr


def test_gdb_starts_it_in_the_same_way(native):
    # gdb can lose the status of a process whose threads end together, so it stops just before.
    commands = "break main\nrun\nnext\ncatch syscall exit_group\ncontinue\nprint $rdi\n"

    result = native("mine", "--gdb", input=commands)

    assert "it's code/main.c:" in result.stdout
    assert PRINTED in result.stdout
    assert "$1 = 7\n" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["broken"], 1, "broken/main.c:3:12: error"),
        (["recipe"], 1, "no `source`"),
        (["mien"], 2, "did you mean `mine`?"),
        (["--gdb"], 2, "there are several enclaves"),
        (["mine", "--until-exit", "primes"], 2, "`primes` is not in this run"),
        (["mine", "--wire", "uart1=x"], 2, "no enclave of this run owns"),
    ],
)
def test_a_mistake_is_explained(native, arguments, status, complaint):
    result = native(*arguments)

    assert result.returncode == status
    assert complaint in result.stderr
