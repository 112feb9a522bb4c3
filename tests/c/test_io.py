"""The library's I/O on the host, under sanitizers: against real io_uring, and a hostile Linux."""

import os
import re
import subprocess

import pytest

from support import ROOT

CASES = ROOT / "tests/c/io"
SANITIZE = ["-g", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
WARNINGS = ["-std=gnu11", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror"]
INCLUDES = ["-D_GNU_SOURCE", f"-I{ROOT}/abi", f"-I{ROOT}/sdk/include"]
FUZZ_STEPS = int(os.environ.get("RINGMASTER_FUZZ_STEPS", "200000"))


def cases(kind):
    text = "".join(path.read_text() for path in sorted(CASES.glob(f"{kind}_*.c")))
    return [name for name in re.findall(r"^CASE\((\w+)\)", text, re.MULTILINE) if name != "fuzz"]


def make_host(output, *arguments):
    rules = ["-f", ROOT / "sdk/host.mk", f"O={output}", f"CFLAGS={' '.join(SANITIZE)}"]
    subprocess.run(["make", "-s", "-j2", *rules, *arguments], check=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Where a fake Linux supplies the kernel's functions, the linker leaves out the port."""
    folder = tmp_path_factory.mktemp("io")
    make_host(folder, "library")
    compiler = ["gcc", *SANITIZE, "-O0", *WARNINGS, *INCLUDES, CASES / "cases.c"]
    libraries = [folder / "host/libringmaster.a", "-luring", "-pthread"]
    jobs = [
        subprocess.Popen([*compiler, *CASES.glob(f"{kind}*.c"), *more, *libraries, "-o", folder / kind])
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


@pytest.mark.parametrize("seed", [1, 2])
def test_fuzz_while_another_thread_corrupts_everything(built, tmp_path, seed):
    timeout = 60 + FUZZ_STEPS / 1000
    result = run([built / "fake", "fuzz"], tmp_path, timeout, SEED=seed, STEPS=FUZZ_STEPS)

    assert result.returncode == 0, result.stderr
    print(result.stderr)
    counts = dict(re.findall(r"(\w+)=(\d+)", result.stderr))
    assert all(int(counts[kind]) > FUZZ_STEPS / 1000 for kind in ("successes", "lies", "resets"))
