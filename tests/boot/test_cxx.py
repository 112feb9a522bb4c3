"""C++ under both runtimes, from `source` and from CMake, all in one boot."""

import json
import re
import subprocess

import pytest
import yaml

from support import EXAMPLES, enclave, marked_line, program, ringmaster

pytestmark = [pytest.mark.campaign, pytest.mark.headline]

POSIX = {"runtime": "posix", "memory": "640KiB", "shared_memory": "128KiB", "period": "20ms"}
CMAKE = """cmake_minimum_required(VERSION 3.21)
project(tool)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
add_executable(tool main.cpp)
target_compile_options(tool PRIVATE -O2 -g)
target_link_libraries(tool Eigen3::Eigen)
"""
TOOL = """#include <vector>
#include <Eigen/Core>
int main(int argc, char **)
{
    return std::vector<int>(1).at(argc);
}
"""
UNCAUGHT = "uncaught exception"
# Each way to fail, with the name of its fault and what the program says of it.
FAILURES = {
    "throw": (UNCAUGHT, "uncaught exception of type plant::Stalled: the motor\n"),
    "number": (UNCAUGHT, "uncaught exception of type unsigned long\n"),
    "vector": (UNCAUGHT, "uncaught exception of type std::out_of_range: vector\n"),
    "map": (UNCAUGHT, "uncaught exception of type std::out_of_range: map::at"),
    "stoi": (UNCAUGHT, "uncaught exception of type std::invalid_argument: stoi"),
    "lambda": (UNCAUGHT, "uncaught exception of type std::logic_error: lambda\n"),
    "thread": (UNCAUGHT, "uncaught exception of type std::length_error: thread\n"),
    "heap": (UNCAUGHT, "uncaught exception of type std::bad_alloc"),
    "terminate": ("abort", "std::terminate was called, with no exception\n"),
    "assert": ("assert", 'Assertion failed: way != "assert"'),
    "again": ("assert", 'Assertion failed: way != "again"'),
}


@pytest.fixture(scope="module")
def from_cmake(tmp_path_factory, lab):
    folder = tmp_path_factory.mktemp("cmake")
    (folder / "CMakeLists.txt").write_text(CMAKE)
    (folder / "main.cpp").write_text(TOOL)
    result = ringmaster("sdk", folder / "written", "--lock", lab.lock)
    assert result.returncode == 0, result.stderr
    sdk = (folder / "written").rename(folder / "moved")
    path = re.search("export PATH=.*", result.stdout)[0]
    script = f"{path}; cmake -B . --toolchain {sdk}/posix/toolchain.cmake; cmake --build ."
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)
    return folder / "tool"


@pytest.fixture(scope="module")
def console(lab, from_cmake):
    example = yaml.safe_load((EXAMPLES / "systems/filter.yaml").read_text())["enclaves"]["filter"]
    flags = ["-std=c++20", "-Wold-style-cast", "-Wstrict-prototypes", "-Werror"]
    ring = {"shared_memory": "12KiB", "memory": "128KiB", "libraries": ["eigen"], "core": 1}
    hosted = {"cflags": flags, "args": [*FAILURES], "proxy": {"write": ["/tmp"]}, "budget": "8ms"}
    hosted |= {"threads": 2, "memory": "1MiB", "on_fault": "restart"}
    talking = {"core": 1, "period": "4ms", "budget": "auto"}
    talking["tasks"] = {"talk": {"period": "10ms", "budget": "500us"}}
    enclaves = {
        "filter": example | {"source": str(EXAMPLES / "enclaves/filter")},
        "hosted": enclave(program("cxx/hosted"), **POSIX | hosted),
        "free": enclave(program("cxx/freestanding"), on_fault="restart", **ring),
        "talking": enclave(program("cxx/talking"), **POSIX | talking),
        "tool": enclave(binary=str(from_cmake), core=1, **POSIX) | {"source": None},
    }
    return lab.boot(enclaves, "The cart is at 7.5 m").console


def assert_in_order(console, *texts):
    assert re.search(".*".join(map(re.escape, texts)), console, re.DOTALL), console


def faults_of(name, console):
    return re.findall(rf" {name} was (?:stopped|restarted): (.*)\n  --> (.*)", console)


def test_the_example_finds_the_speed(console):
    assert "The cart is at 6.0 m, and moves at 1.5 m/s" in console


def test_a_posix_program_has_the_standard_library(console):
    assert_in_order(
        console,
        "sorted 1.5 3 4.5 in 10 bytes\n",
        "global thread_local derived=1\n",
        "threads gave a condition and a future\n",
        "destroyed local\n",
        "caught through C\n",
        *(f"destroyed {name}\n" for name in ("object", "thread_local", "global")),
    )


def test_a_tasks_cout_drops_text_while_the_queue_is_full_and_then_works(console):
    kept = re.findall(r"filler (\d+) \.{990}\n", console)
    lost = sum(len(f"filler {line} \n") + 990 for line in range(len(kept), 12))

    assert kept == ["0", "1", "2", "3"]
    assert sum(map(int, re.findall(r"\[(\d+) bytes of tasks' text were dropped", console))) == lost
    assert "talk: good=1 overruns=0\n" in console


def test_a_ring_program_has_the_language_and_the_templates(console):
    assert_in_order(
        console,
        "areas 3.14 12.57 28.27\n",
        "median 5, found 2, solved 1.0 2.0\n",
        "destroyed 2\n",
        "destroyed 1\n",
    )


@pytest.mark.parametrize("way", FAILURES)
def test_a_failure_is_reported_by_name_at_the_users_line(console, way):
    fault, said = FAILURES[way]

    report, place = faults_of("hosted", console)[list(FAILURES).index(way)]

    assert fault in report
    line, _, function = place.partition(", in ")
    assert line == marked_line("cxx/hosted", way)
    assert function == "fail" or way in ("lambda", "thread")
    assert said in console


def test_a_ring_program_aborts_where_it_would_throw(console):
    ((report, place),) = faults_of("free", console)

    assert "abort" in report
    assert place.startswith(marked_line("cxx/freestanding", "array") + ", in ")


def test_a_program_from_cmake_has_exceptions_too(console, from_cmake):
    ((report, place),) = faults_of("tool", console)

    assert (UNCAUGHT in report, place) == (True, f"{from_cmake.parent}/main.cpp:5, in main")


def test_the_records_say_which_programs_have_the_libraries(lab, console):
    needs = json.loads((lab.output / "image/sbom.cdx.json").read_text())["dependencies"]

    def users(name):
        return [each["ref"].rpartition("/")[2] for each in needs if name in each["dependsOn"]]

    assert users("libcxx") == users("musl") == ["filter", "free", "hosted", "talking"]
    assert users("eigen") == ["filter", "free"]
