"""Every builder compiles an enclave as the same C, whatever its compiler's default is."""

import subprocess

import pytest

from ringmaster.base.host import CROSS
from support import ROOT, ringmaster, write_program

# The first two are errors in C23.
PROGRAM = """
typedef int bool;
int twice();
_Static_assert(__STDC_VERSION__ == 201710L, "C17");
int main(void) { return twice(0); }
int twice(int n) { return 2 * n; }
"""


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    assert ringmaster("sdk", "--c-only", folder).returncode == 0
    return folder


@pytest.mark.parametrize(
    ("rules", "cross"),
    [("sdk/enclave.mk", CROSS), ("posix/program.mk", CROSS), ("sdk/host.mk", "")],
)
def test_a_compiler_whose_default_is_c23_gives_c17(sdk, tmp_path, rules, cross):
    source = write_program(tmp_path / "source", PROGRAM)
    tools = [f"CC={cross}gcc -std=gnu2x", f"OBJCOPY={cross}objcopy", "CFLAGS=-O0"]

    command = ["make", "-s", "-f", sdk / rules, *tools, f"SOURCE={source}", "NAME=a"]
    subprocess.run([*command, f"O={tmp_path}"], check=True)

    assert list(tmp_path.glob("a*"))


@pytest.mark.parametrize(("options", "version"), [([], "201710L"), (["-std=c11"], "201112L")])
def test_the_wrapper_does_too_unless_a_project_chooses(sdk, options, version):
    command = [sdk / "posix/bin/ringmaster-cc", *options, "-E", "-P", "-xc", "-"]
    environment = {"RINGMASTER_CC": f"{CROSS}gcc -std=gnu2x", "PATH": "/usr/bin:/bin"}

    said = subprocess.check_output(command, input="__STDC_VERSION__", env=environment, text=True)

    assert said.strip() == version


@pytest.mark.parametrize(
    ("release", "added"),
    [
        ("12", []),
        ("14.2.0", ["-fpermissive"]),
        ("15.3.0", ["-fpermissive", "-fzero-init-padding-bits=unions"]),
    ],
)
def test_a_later_gcc_gets_the_options_that_undo_its_changes(sdk, tmp_path, release, added):
    command = ["make", "-sf", ROOT / "sdk/dialect.mk", "--eval=show:;@echo $(DIALECT)", "show"]

    flags = subprocess.check_output([*command, f"CC=echo {release}"], text=True).split()
    (tmp_path / "gcc").write_text(f'[ "$1" = -dumpversion ] && echo {release} || echo "$@"')
    wrapper = [sdk / "posix/bin/ringmaster-cc", "-c"]
    environment = {"RINGMASTER_CC": f"sh {tmp_path}/gcc", "PATH": "/usr/bin:/bin"}
    wrapped = subprocess.check_output(wrapper, env=environment, text=True).split()

    assert [each for each in flags if each.startswith(("-fperm", "-fzero"))] == added
    assert [each for each in wrapped if each.startswith(("-fperm", "-fzero"))] == added[::-1]


@pytest.mark.parametrize("rules", ["sdk/enclave.mk", "posix/program.mk"])
def test_an_sdk_without_cxx_says_so(sdk, tmp_path, rules):
    (tmp_path / "main.cpp").write_text("int main() {}")

    command = ["make", "-sf", sdk / rules, f"CC={CROSS}gcc", "SOURCE=.", "NAME=a"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert (result.returncode, "without --c-only" in result.stderr) == (2, True)
