"""`cflags`, `include_paths` and `exclude`, through the SDK's makefiles and `compdb`."""

import json
import subprocess

import pytest

from ringmaster.base.host import CROSS
from support import enclave, ringmaster, write_system

TEXT = "it's $(id) `id`; a  b \\\\ #% -x"
FILES = {
    "my control/main.c": """
        #include <gain.h>
        #include <ringmaster.h>
        #include "part.c"
        _Static_assert(GAIN == 6 && __STDC_VERSION__ == 201112L, "the flags");
        int main(void) { rm_printf("%s %d\\n", TEXT, part()); return !rm_print_flush(); }""",
    "my control/part.c": "int part(void) { return GAIN; }",
    "my control/tests/main.c": "#error not for an enclave",
    "other's lib/gain.h": "#define GAIN (2 * SCALE)",
}
KEYS = {
    "cflags": ["-DSCALE=3", "-std=gnu11", f'-DTEXT="{TEXT}"', "-mcpu=cortex-a53", "-Werror"],
    "include_paths": ["other's lib"],
    "exclude": ["tests", "part.c"],
    "memory": "1MiB",
    "shared_memory": "64KiB",
}


@pytest.fixture
def system(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    enclaves = {name: enclave("my control", runtime=name, **KEYS) for name in ("ring", "posix")}
    return write_system(tmp_path, enclaves)


def test_native_has_them(system):
    result = ringmaster("native", system, "ring", cwd=system.parent)

    assert result.stdout == TEXT.replace("\\\\", "\\") + " 6\n", result.stderr


def test_the_makefiles_of_both_builders_have_them(system, tmp_path):
    assert ringmaster("sdk", "--c-only", tmp_path / "sdk").returncode == 0
    assert ringmaster("compose", system, "-o", tmp_path / "out").returncode == 0
    sources = sorted(tmp_path.glob("out/**/_source"))

    for source, rules in zip(sources, ("posix/program.mk", "sdk/enclave.mk"), strict=True):
        tools = [f"CC={CROSS}gcc", f"OBJCOPY={CROSS}objcopy", f"SOURCE={source}", "NAME=a", "O=."]
        subprocess.run(["make", "-sf", tmp_path / "sdk" / rules, *tools], cwd=tmp_path, check=True)
        assert TEXT.replace("\\\\", "\\").encode() in (tmp_path / "stripped/a.elf").read_bytes()


def test_an_editor_and_the_compiler_understand_each_command(system, tmp_path):
    assert ringmaster("compdb", system).returncode == 0

    entries = json.loads((tmp_path / "compile_commands.json").read_text())
    assert [each["file"] for each in entries] == ["main.c", "main.c"]
    for each in entries:
        subprocess.run([*each["arguments"], "-fsyntax-only"], cwd=each["directory"], check=True)
    tidy = ["clang-tidy", "--checks=-*,misc-unused-parameters", "my control/main.c"]
    subprocess.run(tidy, cwd=tmp_path, check=True)
