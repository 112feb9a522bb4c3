"""The tools find what trace_points.h promises them, in a kernel that is never booted."""

import re
import subprocess
from types import SimpleNamespace

import pytest

from ringmaster import compiler
from ringmaster.compiler import make_plan
from ringmaster.tools.gdb.landmarks import find_landmarks
from ringmaster.tools.trace.plugin import plugin_for
from ringmaster.tools.trace_points import trace_point_names
from support import ROOT, composed


@pytest.fixture(scope="module")
def plan(with_every_feature):
    return make_plan(compiler.check(with_every_feature))


@pytest.fixture(scope="module")
def build(tmp_path_factory, mbedtls, with_every_feature, plan):
    folder = tmp_path_factory.mktemp("kernel")
    config = composed(with_every_feature, folder / "composed") / "secure-os"
    for enclave in plan.enclaves:
        (folder / f"{enclave.slug}.elf").write_bytes(b"\0")
    subprocess.run(
        [
            *("make", "-s", "-j2", folder / "secure-os.elf", "CC=aarch64-linux-gnu-gcc"),
            *(f"O={folder}", f"CONFIG={config}", f"IMAGES={folder}", f"MBEDTLS={mbedtls}"),
        ],
        cwd=ROOT / "secure-os",
        check=True,
    )
    return folder


def test_each_function_is_called_from_another_file(build):
    header = (ROOT / "drill/secure/trace_points.h").read_text()
    functions = set(re.findall(r"(?m)^TRACE_FUNCTION\(\s*(\w+)", header))
    listing = subprocess.check_output(["aarch64-linux-gnu-nm", *build.rglob("*.o")], text=True)
    called = set(re.findall(r" U (\w+)", listing))

    assert functions > set(trace_point_names("FOR_DRILL"))
    assert functions <= called


def test_the_drill_wraps_what_is_listed_for_it():
    probe = ROOT / "drill/secure"
    show = ["make", "-s", "-f", probe / "probe.mk", "--eval=show: ; @echo $(WRAPPED)", "show"]
    wrapped = subprocess.check_output(show, cwd=ROOT / "secure-os", text=True).split()
    sources = "".join(path.read_text() for path in probe.glob("*.c"))

    assert wrapped == trace_point_names("FOR_DRILL")
    assert set(wrapped) == set(re.findall(r"__wrap_(\w+)", sources))


def test_the_plugin_compiles_and_is_told_each_address(build):
    with plugin_for(SimpleNamespace(symbols=build), output=1) as plugin:
        told = set(re.findall(r",(\w+)=0x", plugin.option))

    assert told == {*trace_point_names("FOR_TRACE"), "wfi"}


def test_the_debugger_finds_its_landmarks(build, plan):
    kernel = build / "secure-os.elf"
    marks = find_landmarks(plan, plan.enclaves[0], kernel, program=kernel)

    assert marks.entering
    assert all(at in marks.secure_ram for at in (marks.context, marks.terminate))
