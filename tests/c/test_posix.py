"""The system-call layer of `runtime: posix` on the host, under sanitizers and real io_uring."""

import os
import re
import subprocess

import pytest

from support import ROOT

CASES = ROOT / "tests/c/posix"
SANITIZE = ["-g", "-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
WARNINGS = ["-std=gnu11", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror"]
INCLUDES = [f"-I{ROOT / name}" for name in ("abi", "sdk/include", "sdk/posix/include")]
MACROS = ["-D_GNU_SOURCE", "-D__ringmaster__"]
SEED = int(os.environ.get("RINGMASTER_FUZZ_SEED", "1"))


def found(pattern):
    text = "".join(path.read_text() for path in sorted(CASES.glob("*.c")))
    return re.findall(pattern, text, re.MULTILINE)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("posix")
    rules = ["-f", ROOT / "sdk/host.mk", f"O={folder}", f"CFLAGS={' '.join(SANITIZE)}"]
    compiler = ["gcc", *SANITIZE, *WARNINGS, *MACROS, *INCLUDES]
    layer = (ROOT / "sdk/posix/layer").glob("*.c")
    jobs = [
        ["make", "-s", *rules, "library"],
        [*compiler, "-r", "-nostdlib", "-o", "layer.o", *layer],
        [*compiler, "-c", ROOT / "tests/c/io/cases.c", *CASES.glob("*.c")],
    ]
    assert [job.wait() for job in [subprocess.Popen(x, cwd=folder) for x in jobs]] == [0, 0, 0]
    wrapped = [f"-Wl,--wrap={name}" for name in found(r"^WRAP\(\w+, (\w+)")]
    libraries = [folder / "host/libringmaster.a", "-luring", "-lm", "-pthread"]
    link = [*compiler, *folder.glob("*.o"), *wrapped, *libraries, "-o", folder / "cases"]
    subprocess.run(link, check=True)
    return folder / "cases"


def run(program, case, folder, kibibytes, **settings):
    settings |= {"RINGMASTER_PERIOD_NS": 200_000, "RINGMASTER_SHARED_MEMORY": kibibytes * 1024}
    # So that a case which silences Linux already has its memory.
    settings |= {"RINGMASTER_POOL_SIZE": "1MiB"} if kibibytes > 1024 else {}
    environment = {name: str(value) for name, value in settings.items()}
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 30}
    result = subprocess.run([program, case], cwd=folder, env=environment, check=False, **options)
    return result.returncode, re.sub(r".*there is no device .*\n", "", result.stderr)


@pytest.mark.parametrize("case", [x for x in found(r"^CASE\((\w+)\)") if x != "differential"])
def test_case(program, tmp_path, case):
    """One that starts `with_N_shared` has a quota of N KiB. One that ends `exits_N` does."""
    quota, status = re.match(r"with_(\d+)_shared", case), re.search(r"exits_(\d+)$", case)

    outcome = run(program, case, tmp_path, int(quota[1]) if quota else 4096)

    assert outcome == (int(status[1]) if status else 0, "")


@pytest.mark.parametrize("kibibytes", [32, 128, 4096])
def test_random_calls_do_as_on_linux(program, tmp_path, kibibytes):
    assert run(program, "differential", tmp_path, kibibytes, SEED=SEED + kibibytes) == (0, "")
