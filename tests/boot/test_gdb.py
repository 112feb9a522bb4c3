"""`run --gdb`, with a real gdb."""

import re
import shutil
import subprocess

from support import COMMAND, enclave, marked_line, program, write_system

FIRST_VISIT = [
    *("break main", "continue", "print argv[0]", "next", "next", "print rounds"),
    *("break count", "continue", "backtrace", "print who", "delete", "finish"),
    *("next", "next", "frame", "detach"),
]
SECOND_VISIT = [
    *("print who", "tbreak count", "continue", "set var rounds = 999", "continue", "continue"),
]


def test_gdb_sees_one_enclave_while_its_twins_spin_at_the_same_addresses(lab):
    source = shutil.copytree(program("debugged"), lab.folder / 'my "code" \\$HOME')
    twins = {f"twin{core}": enclave(source, core=core, args=["spinner"]) for core in (0, 1)}
    system = write_system(lab.folder, twins | {"chosen": enclave(source, period="20ms")})
    options = ["-o", lab.output, "--gdb", "--enclave", "chosen", "--timeout", "120s"]

    with subprocess.Popen(
        [*COMMAND, "run", system, *options],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as run:
        try:
            gdb = next(line for line in run.stderr if " -x " in line).split()
            first, second = (
                subprocess.run(
                    [*gdb, "-nx", "-batch", *(f"-ex={command}" for command in commands)],
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    timeout=60,
                    check=False,
                ).stdout
                for commands in (FIRST_VISIT, SECOND_VISIT)
            )
        finally:
            run.terminate()

    faults = marked_line("debugged", "faults").replace(str(program("debugged")), str(source))
    values = re.findall(r"^\$\d = (?:0x\w+ )?(.*)", first + second, re.MULTILINE)
    assert values == ['"chosen"', "1", '"chosen"', '"chosen"'], first + second
    assert re.search(r"^#0  count .*\n#1 .* in main ", first, re.MULTILINE)
    assert "if (rounds == 1000)" in first.rpartition("#0")[2]
    assert re.search(rf"received signal SIGSEGV.*\n.* at {re.escape(faults)}\n", second)
    assert "Program terminated with signal SIGSEGV" in second
