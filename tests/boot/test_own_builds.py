"""Programs that users link with `ringmaster sdk`, booted beside the posix example."""

import json
import os
import re
import subprocess

import pytest
import yaml

from ringmaster.base.host import CROSS, cache_folder
from support import EXAMPLES, ROOT, enclave, marked_line, program, ringmaster, write_program

CODE = """#include <math.h>
#include <stdio.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    return argc > 1 ? fork() : printf("%s says %.3f\\n", argv[0], sqrt(argc + 1)) < 0;
}
"""
CMAKE = """cmake_minimum_required(VERSION 3.21)
project(tool C)
add_executable(tool main.c)
target_link_libraries(tool m)
"""
POSIX = {"runtime": "posix", "memory": "256KiB", "shared_memory": "32KiB"}


@pytest.fixture(scope="module")
def project(tmp_path_factory, lab):
    folder = write_program(tmp_path_factory.mktemp("own"), CODE)
    (folder / "Makefile").write_text("main: LDLIBS = -lm\n")
    (folder / "CMakeLists.txt").write_text(CMAKE)
    result = ringmaster("sdk", "--c-only", folder / "written", "--lock", lab.lock)
    assert result.returncode == 0, result.stderr
    sdk = (folder / "written").rename(folder / "moved")
    ring = [f"CC={CROSS}gcc", f"OBJCOPY={CROSS}objcopy", f"SOURCE={program('crash')}", "NAME=ring"]
    for command in (
        ["make", "main", f"CC={sdk}/posix/bin/ringmaster-cc"],
        ["cmake", "-B", "cmake", "--toolchain", sdk / "posix/toolchain.cmake"],
        ["cmake", "--build", "cmake"],
        ["make", "-f", sdk / "sdk/enclave.mk", *ring],
    ):
        subprocess.run(command, cwd=folder, check=True)
    return folder


def linked(path, **settings):
    return enclave(binary=str(path), **settings) | {"source": None}


def holds_a_path_of_this_machine(folder):
    paths = [os.fsencode(path) for path in (cache_folder(), ROOT)]
    files = (file.read_bytes() for file in folder.rglob("*") if file.is_file())
    return any(path in data for data in files for path in paths)


def test_the_sdk_holds_no_path_of_this_machine(project):
    assert not holds_a_path_of_this_machine(project / "moved")


def test_the_sdk_is_not_written_among_a_users_files(project):
    result = ringmaster("sdk", "--c-only", project)

    assert (result.returncode, (project / "posix").exists()) == (2, False)
    assert "name a new or empty folder" in result.stderr


def test_they_boot_and_the_records_say_what_each_is_made_of(lab, project, capfd):
    example = yaml.safe_load((EXAMPLES / "systems/posix.yaml").read_text())["enclaves"]["primes"]
    enclaves = {
        "primes": example | {"source": str(EXAMPLES / "enclaves/primes")},
        "made": linked(project / "main", **POSIX),
        "delivered": linked(project / "cmake/tool", start="proxy", **POSIX),
        "forks": enclave(write_program(lab.folder / "forks", CODE), **POSIX),
        "ring": linked(project / "build/ring.elf", args=["in-library"]),
    }

    console = lab.boot(enclaves, "Linux is done", after="sleep 1; echo Linux is done").console

    said, image = capfd.readouterr().err, lab.output / "image"
    needs = json.loads((image / "sbom.cdx.json").read_text())["dependencies"]
    assert "There are 1229 primes below 10000, and x / ln x gives 1085.7" in console
    assert all(f"{name} says 1.414" in console for name in ("made", "delivered", "forks"))
    assert f"--> {marked_line('crash', 'library')}, in main, in a call" in console
    assert re.findall(r"(.*)\bclone\b", said) == ["note: "]
    assert [each["ref"] for each in needs if "musl" in each["dependsOn"]] == [
        "part:enclaves/forks",
        "part:enclaves/primes",
    ]
    (image / "enclaves/ring.elf").unlink()  # its paths are the user's own affair
    assert not holds_a_path_of_this_machine(image / "enclaves")
