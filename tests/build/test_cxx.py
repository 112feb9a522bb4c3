"""How C++ is built. What needs LLVM's source is left to the campaign, to spare CI the fetch."""

import json
import subprocess

import pytest

from ringmaster import compiler
from ringmaster.backends.quick_image.dependencies import inputs_of
from ringmaster.backends.quick_image.inputs import FOR_ANY_IMAGE
from ringmaster.compiler import make_plan
from support import enclave, ringmaster, write_system

POSIX = {"runtime": "posix", "memory": "1MiB", "shared_memory": "64KiB"}
MIXED = {
    "a/main.cpp": """
        #include <cstdio>
        #include <Gain/Dense>
        #include CHOSEN
        extern "C" int from_c(void);
        int first(), second();
        static_assert(__cplusplus == 202002L);
        #ifdef __cpp_exceptions
        #error the flag is lost
        #endif
        int main() { std::printf("%d\\n", GAIN * LIMIT + from_c() + first() + second()); }""",
    "a/x/it's.cc": "int first() { return 20; }",
    "a/y z/it's.cxx": "int second() { return 300; }",
    "a/old.c": "int from_c(void) { int class = __STDC_VERSION__ == 201112L; return (int)class; }",
    "a/tests/main.cpp": "#error not for an enclave",
    "lib/Gain/Dense": '#define INNER "src/Core.hpp"\n#include INNER',
    "lib/Gain/src/Core.hpp": "#if __has_include(<Gain/Flag>)\n#define GAIN 2000\n#endif",
    "lib/Gain/Flag": "",
    "lib/Limits": "#define LIMIT 2",
}
FLAGS = ["-std=c++20", "-std=c11", "-fno-exceptions", "-fno-rtti", "-Werror=old-style-cast"]
FLAGS += ["-Wstrict-prototypes", "-Werror", "-DCHOSEN=<Limits>"]
MIXED_KEYS = {"cflags": FLAGS, "include_paths": ["lib"], "exclude": ["tests"], **POSIX}


def system_with(folder, files, **keys):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    return write_system(folder, {"a": enclave("a", **keys)})


@pytest.mark.parametrize(
    ("file", "text", "keys", "more"),
    [
        ("main.c", "#include <stdlib.h>", {}, set()),
        ("main.c", "#include <math.h>", {}, {"musl"}),
        ("main.c", "", {"cflags": ["-includetgmath.h"]}, {"musl"}),
        ("main.c", "#include <math.h>", POSIX, {"musl"}),
        ("main.cc", "", POSIX, {"musl", "cxx-compiler", "libcxx"}),
        ("main.cpp", "", {"libraries": ["eigen"]}, {"musl", "cxx-compiler", "libcxx", "eigen"}),
    ],
)
def test_a_system_fetches_only_what_it_uses(tmp_path, file, text, keys, more):
    plan = make_plan(compiler.check(system_with(tmp_path, {f"a/{file}": text}, **keys)))

    assert set(inputs_of(plan)) - set(FOR_ANY_IMAGE) == more


def test_native_gives_each_language_its_own_flags_and_finds_every_header(tmp_path):
    result = ringmaster("native", system_with(tmp_path, MIXED, **MIXED_KEYS), "a", cwd=tmp_path)

    assert result.stdout == "4321\n", result.stderr


@pytest.mark.campaign
def test_the_compiler_understands_each_command_for_an_editor(tmp_path):
    system = system_with(tmp_path, MIXED, **MIXED_KEYS | {"cflags": [*FLAGS[:3], FLAGS[-1]]})
    assert ringmaster("compdb", system).returncode == 0
    path = ringmaster("sdk", tmp_path / "sdk", system).stdout.rpartition("PATH=")[2].strip()

    entries = json.loads((tmp_path / "compile_commands.json").read_text())

    assert len(entries) == 4
    for each in entries:
        command = ["sh", "-c", f'PATH={path} "$@" -fsyntax-only', "sh", *each["arguments"]]
        subprocess.run(command, cwd=each["directory"], check=True)


@pytest.mark.campaign
@pytest.mark.parametrize(
    ("header", "code", "lacks"),
    [
        ("vector", "return std::vector<int>(n).at(3);", "heap"),
        ("new", "throw n;", "exceptions"),
        ("typeinfo", "return *typeid(n).name();", "RTTI"),
        ("iostream", "std::cout.flush();", "C++ library"),
        ("cstdio", 'std::printf("%d", n);', "C library"),
    ],
)
def test_a_ring_program_is_told_what_it_cannot_have(tmp_path, header, code, lacks):
    text = f"#include <{header}>\nint main(int n, char **) {{ {code} }}"

    result = ringmaster("build", system_with(tmp_path, {"a/main.cpp": text}), cwd=tmp_path)

    assert result.returncode == 1
    assert f"help: a `ring` program has no {lacks}" in result.stderr


@pytest.mark.campaign
def test_the_stack_is_followed_through_constructors_and_templates(tmp_path):
    files = {
        "a/main.cpp": '#include "big.hpp"\nint main(int n, char **) { return Big(n).value; }',
        "a/big.hpp": "struct Big { explicit Big(int); int value; };",
        "a/big.cpp": """#include "big.hpp"
            template <int N> [[gnu::noinline]] int use(int n) { volatile char b[N]; return b[n]; }
            Big::Big(int n) : value(use<50000>(n) + 1) {}""",
    }

    result = ringmaster("build", system_with(tmp_path, files, stack="48KiB", **POSIX), cwd=tmp_path)

    assert "error[stack-too-small]" in result.stderr
    assert "`int use(int)` has a frame of 500" in result.stderr
