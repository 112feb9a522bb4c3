"""The system-call layer of `runtime: posix` on the host, under sanitizers and real io_uring."""

import os
import re
import subprocess
from graphlib import TopologicalSorter

import pytest

from support import ROOT

CASES = ROOT / "tests/c/posix"
LAYER = ROOT / "sdk/posix/layer"
LOWEST_FIRST = ["core", "call", "io", "syscalls"]
SANITIZE = ["-g", "-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
WARNINGS = ["-std=gnu11", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror"]
INCLUDES = [f"-I{ROOT / name}" for name in ("abi", "sdk/include", "sdk/posix/include")]
MACROS = ["-D_GNU_SOURCE", "-D__ringmaster__"]
COMPILER = ["gcc", *SANITIZE, *WARNINGS, *MACROS, *INCLUDES]
SEED = int(os.environ.get("RINGMASTER_FUZZ_SEED", "1"))


def found(pattern):
    text = "".join(path.read_text() for path in sorted(CASES.glob("*.c")))
    return re.findall(pattern, text, re.MULTILINE)


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    """Each of the layer's files is compiled apart, and named as in `core/file`."""
    folder = tmp_path_factory.mktemp("layer")
    jobs = []
    for level in {source.parent for source in LAYER.rglob("*.c")}:
        (folder / level.name).mkdir()
        jobs.append(
            subprocess.Popen([*COMPILER, "-c", *level.glob("*.c")], cwd=folder / level.name)
        )
    assert {job.wait() for job in jobs} == {0}
    return {f"{path.parent.name}/{path.stem}": path for path in folder.glob("*/*.o")}


@pytest.fixture(scope="module")
def program(tmp_path_factory, objects):
    folder = tmp_path_factory.mktemp("posix")
    rules = ["-f", ROOT / "sdk/host.mk", f"O={folder}", f"CFLAGS={' '.join(SANITIZE)}"]
    jobs = [
        ["make", "-s", *rules, "library"],
        [*COMPILER, "-c", ROOT / "tests/c/io/cases.c", *CASES.glob("*.c")],
    ]
    assert [job.wait() for job in [subprocess.Popen(x, cwd=folder) for x in jobs]] == [0, 0]
    wrapped = [f"-Wl,--wrap={name}" for name in found(r"^WRAP\(\w+, (\w+)")]
    libraries = [folder / "host/libringmaster.a", "-luring", "-lm", "-pthread"]
    link = [
        *COMPILER,
        *folder.glob("*.o"),
        *objects.values(),
        *wrapped,
        *libraries,
        "-o",
        folder / "cases",
    ]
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


def symbols(path, *options):
    listing = ["nm", "--extern-only", "--just-symbols", *options, path]
    return subprocess.check_output(listing, text=True).split()


def test_the_layers_files_depend_only_downwards_and_in_no_cycle(objects):
    homes = {
        each: name for name, path in objects.items() for each in symbols(path, "--defined-only")
    }
    uses = {
        name: {homes[each] for each in symbols(path, "--undefined-only") if each in homes}
        for name, path in objects.items()
    }
    level = {name: LOWEST_FIRST.index(name.partition("/")[0]) for name in objects}

    assert "call/frame" in uses["syscalls/read_write"]
    assert [(a, b) for a in uses for b in uses[a] if level[b] > level[a]] == []
    TopologicalSorter(uses).prepare()  # Its CycleError names the files.


def test_our_serial_header_agrees_with_linuxs():
    """Each constant, and each structure's size and the places of its members."""
    ours = (ROOT / "sdk/posix/include/linux/serial.h").read_text()
    facts = re.findall(r"(?m)^#define ([A-Z]\w+) ", ours)
    for name, body in re.findall(r"(?s)struct (\w+) \{(.*?)\}", ours):
        members = re.findall(r"(\w+)(?:\[\d+\])?[,;]", body)
        facts += [f"sizeof(struct {name})", *(f"offsetof(struct {name}, {x})" for x in members)]
    source = (
        f"#include <stddef.h>\n#include <linux/serial.h>\nlong facts[] = {{{','.join(facts)}}};"
    )

    def compiled(*options):
        command = ["aarch64-linux-gnu-gcc", *options, "-S", "-xc", "-o-", "-"]
        return subprocess.check_output(command, input=source, text=True)

    assert len(facts) > 40
    assert compiled(*INCLUDES) == compiled()
