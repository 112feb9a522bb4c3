"""The library's I/O on the host, under sanitizers: against real io_uring, and a hostile Linux."""

import os
import re
import subprocess

import pytest

from ringmaster.base.host import CROSS
from support import EXAMPLES, ROOT, write_program

CASES = ROOT / "tests/c/io"
SANITIZE = ["-g", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
WARNINGS = ["-std=gnu11", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror"]
INCLUDES = ["-D_GNU_SOURCE", f"-I{ROOT}/abi", f"-I{ROOT}/sdk/include"]
FUZZ_STEPS = int(os.environ.get("RINGMASTER_FUZZ_STEPS", "400000"))
FUZZ_SEED = os.environ.get("RINGMASTER_FUZZ_SEED", "1")

LACKING = """#include <ringmaster/arena.h>
int main(int argc, char **argv)
{
    int arena;

    while ((arena = rm_arena_open(256)) < 0)
        rm_wait_period();
    ((volatile char *)rm_arena_push(arena, 10))[8 + argc] = 0;
    rm_printf("%d %d %s\\n", rm_device_open("uart1"), rm_spawn("solver"), rm_getenv("MODE"));
    rm_printf("last words\\n");
    return 3;
}
"""


def cases(kind):
    text = "".join(path.read_text() for path in sorted(CASES.glob(f"{kind}_*.c")))
    return [name for name in re.findall(r"^CASE\((\w+)\)", text, re.MULTILINE) if name != "fuzz"]


def make_host(output, *arguments):
    makefile = output / "usr/lib/ringmaster/sdk/host.mk"
    rules = ["-f", makefile, f"O={output}", f"CFLAGS={' '.join(SANITIZE)}"]
    subprocess.run(["make", "-s", "-j2", *rules, *arguments], check=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Where a fake Linux supplies the kernel's functions, the linker leaves out the port."""
    folder = tmp_path_factory.mktemp("io")
    (folder / "libringmaster.a").touch()
    # The installed copy is the one that is built. The board's library has no part in it.
    skip = ["-o", folder / "libringmaster.a", f"O={folder}", f"DESTDIR={folder}"]
    subprocess.run(["make", "-s", "-C", ROOT / "sdk", *skip, "install"], check=True)
    make_host(folder, "library")
    compiler = ["gcc", *SANITIZE, "-O0", *WARNINGS, *INCLUDES, CASES / "cases.c"]
    libraries = [folder / "host/libringmaster.a", "-luring", "-pthread"]
    jobs = [
        subprocess.Popen(
            [*compiler, *CASES.glob(f"{kind}*.c"), *more, *libraries, "-o", folder / kind]
        )
        for kind, more in {"real": [], "fake": [ROOT / "tests/c/fake_linux.c"]}.items()
    ]
    assert [job.wait() for job in jobs] == [0, 0]
    return folder


def run(command, folder, timeout=30, **settings):
    environment = {name: str(value) for name, value in settings.items()}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=timeout
    )


@pytest.mark.parametrize("case", cases("real"))
def test_against_real_io_uring(built, tmp_path, case):
    """A case that starts `with_N_shared` has a quota of N KiB."""
    quota = re.match(r"with_(\d+)_shared", case)
    settings = {"RINGMASTER_SHARED_MEMORY": int(quota[1]) * 1024} if quota else {}

    result = run([built / "real", case], tmp_path, RINGMASTER_PERIOD_NS=500000, **settings)

    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("case", cases("fake"))
def test_against_a_hostile_linux(built, tmp_path, case):
    result = run([built / "fake", case], tmp_path)

    assert (result.returncode, result.stderr) == (0, "")


def test_fuzz_while_another_thread_corrupts_everything(built, tmp_path):
    timeout = 60 + FUZZ_STEPS / 1000
    result = run([built / "fake", "fuzz"], tmp_path, timeout, SEED=FUZZ_SEED, STEPS=FUZZ_STEPS)

    assert result.returncode == 0, result.stderr
    print(result.stderr)
    counts = dict(re.findall(r"(\w+)=(\d+)", result.stderr))
    assert all(int(counts[kind]) > FUZZ_STEPS / 1000 for kind in ("successes", "lies", "resets"))


@pytest.mark.parametrize("compiler", ["gcc", f"{CROSS}gcc"])
def test_constants_and_structures_are_linuxs(compiler):
    headers = [
        "sdk/include/ringmaster/linux.h",
        *(f"abi/ringmaster/abi/{kind}errors.h" for kind in ("", "linux_")),
    ]
    text = "".join((ROOT / header).read_text() for header in headers)
    names = set(re.findall(r"#define RM_(\w+)", text)) - {"ERRNO_MAX"}
    source = '#include "constants.c"\n' + "".join(f"SAME(RM_{n}, (long){n});\n" for n in names)

    command = [compiler, *INCLUDES, f"-I{CASES}", "-fsyntax-only", "-xc", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)

    assert len(names) > 50
    assert (result.returncode, result.stderr) == (0, "")


def as_process(built, source):
    make_host(built, f"SOURCE={source}", f"NAME={source.name}")
    return built / source.name


def test_the_example_records_as_a_process(built, tmp_path):
    command = [as_process(built, EXAMPLES / "enclaves/recorder"), "log"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        first_line = process.stdout.readline()
        process.kill()

    readings = [int(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert first_line == "100 readings are in log\n"
    assert len(readings) >= 100
    assert readings == sorted(set(readings))


def test_a_process_says_what_it_lacks_and_what_is_wrong(built, tmp_path):
    program = as_process(built, write_program(tmp_path / "lacking", LACKING))

    result = run([program], tmp_path, MODE="on")
    assert (result.returncode, result.stdout) == (3, "-2 -2 on\nlast words\n")
    assert "no device 'uart1'" in result.stderr
    assert "no child 'solver'" in result.stderr

    assert "use-after-poison" in run([program, "overflow"], tmp_path, MODE="on").stderr

    refused = run([program], tmp_path, RINGMASTER_PERIOD_NS="10ms")
    assert (refused.returncode, "RINGMASTER_PERIOD_NS must be" in refused.stderr) == (2, True)
