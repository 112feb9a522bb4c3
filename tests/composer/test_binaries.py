"""`binary:` as `check` sees it, which must be as the secure OS's loader does."""

import ctypes
import random
import shutil
import struct
import subprocess

import pytest
import yaml

from ringmaster import compiler
from ringmaster.analysis.core import enclaves
from ringmaster.analysis.programs import program_room
from ringmaster.base.diagnostics import BadInput
from ringmaster.base.host import CROSS
from ringmaster.checks.binaries import excess_size
from ringmaster.project.binaries import parse_program
from support import ROOT, composed, enclave, ringmaster, write_system

BARE = ["-nostdlib", "-static", "-g", "-zmax-page-size=4096"]
ENCLAVE = [*BARE, "-T", ROOT / "sdk/enclave.ld"]
POSIX = [*BARE, "-T", ROOT / "sdk/posix/tools/program.ld"]
CODE = """
char big[40000], start = 1;
const char *const text[] = {TEXT};
char rm_start(int n) { return big[n] += start + *text[n]; }
"""
LACKS = '"ringmaster lacks: clone (fork, ...)", "ringmaster lacks: execve"'
MAIN = "int main(void) { return 0; }"


def prebuilt(path, **settings):
    return enclave(binary=str(path), **settings) | {"source": None}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name, command, code in (
        ("good", [f"{CROSS}gcc", *ENCLAVE, '-DTEXT="a", "b"'], CODE),
        ("lacking", [f"{CROSS}gcc", *ENCLAVE, f"-DTEXT={LACKS}"], CODE),
        ("posix", [f"{CROSS}gcc", *POSIX, '-DTEXT="a"'], CODE),
        ("host", ["gcc"], MAIN),
        ("dynamic", [f"{CROSS}gcc", "-no-pie"], MAIN),
        ("glibc", [f"{CROSS}gcc", "-static"], MAIN),
        ("object", [f"{CROSS}gcc", "-c"], MAIN),
    ):
        linking = [*command, "-o", folder / name, "-xc", "-"]
        subprocess.run(linking, input=code, text=True, check=True)
    good = (folder / "good").read_bytes()
    (folder / "half").write_bytes(good[: len(good) // 2])
    (folder / "empty").touch()
    (folder / "script").write_text("#!/bin/sh\n")
    (folder / "text").write_text(MAIN)
    (folder / "writable").write_bytes(good[:68] + b"\7" + good[69:])
    return folder


@pytest.mark.parametrize(
    ("file", "rule", "cause"),
    [
        ("host", "binary-foreign", "is for x86-64"),
        ("dynamic", "binary-foreign", "linked dynamically"),
        ("glibc", "binary-foreign", "against glibc"),
        ("object", "binary-foreign", "object file"),
        ("script", "binary-foreign", "is a script"),
        ("text", "binary-foreign", "not an ELF file"),
        ("posix", "runtime-mismatch", "linked as a `posix` program"),
        ("half", "binary-damaged", "truncated"),
        ("empty", "binary-damaged", "has 0 bytes"),
        ("writable", "program-not-loadable", "writable and executable"),
        ("absent", "binary-unreadable", "No such file"),
        (".", "binary-unreadable", "is a folder"),
        ("/dev/null", "binary-unreadable", "not an ordinary file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(programs, tmp_path, file, rule, cause):
    (fault,) = compiler.check(write_system(tmp_path, {"a": prebuilt(programs / file)})).diagnostics

    assert (fault.rule, fault.at.span.source.split()[0]) == (rule, "binary:")
    assert cause in fault.message


@pytest.mark.parametrize(("runtime", "least"), [("ring", 12 + 40 + 8), ("posix", 12 + 40 + 32)])
def test_memory_must_hold_the_stripped_file_its_variables_and_a_stack(
    programs, tmp_path, runtime, least
):
    def faults(memory):
        settings = prebuilt(programs / "good", runtime=runtime, memory=f"{memory}KiB")
        return compiler.check(write_system(tmp_path, {"a": settings})).diagnostics

    (fault,) = faults(least - 4)
    assert (fault.rule, fault.help.split()[2]) == ("program-too-large", f"{least}KiB")
    assert not faults(least)


def test_a_program_that_cannot_seal_is_refused_a_sealed_folder(programs, tmp_path):
    sealing = {"memory": "256KiB", "shared_memory": "64KiB", "proxy": {"sealed": ["/var/lib/a"]}}
    settings = prebuilt(programs / "posix", runtime="posix", **sealing)

    (fault,) = compiler.check(write_system(tmp_path, {"a": settings})).diagnostics

    assert fault.rule == "sealing-not-linked"


def test_a_program_without_its_own_sockets_is_refused_a_network(programs, tmp_path):
    settings = prebuilt(programs / "posix", runtime="posix", memory="256KiB")
    lan = {"device": "eth0", "period": "2ms", "budget": "auto", "address": "10.0.2.20/24"}
    system = {"board": "qemu-virt-stage2", "linux": {"disable": ["fw-cfg", "virtio"]}}
    system["networks"] = {"lan": lan | {"clients": {"a": {"frames": 1}}}}

    (fault,) = compiler.check(write_system(tmp_path, {"a": settings}, **system)).diagnostics

    assert fault.rule == "sockets-not-linked"


def test_unsupported_calls_are_one_warning(programs, tmp_path):
    verdict = compiler.check(write_system(tmp_path, {"a": prebuilt(programs / "lacking")}))

    (warning,) = verdict.diagnostics
    assert (verdict.ok, warning.rule) == (True, "call-unsupported")
    assert warning.notes == ("clone (fork, ...)", "execve")


@pytest.mark.parametrize(
    ("accepted", "left"),
    [(["fork"], ["execve"]), (["exec", "clone"], ["execve"]), (["fork", "execve"], [])],
)
def test_an_accepted_call_is_left_out_of_it(programs, tmp_path, accepted, left):
    program = prebuilt(programs / "lacking") | {"accept_unsupported": accepted}

    verdict = compiler.check(write_system(tmp_path, {"a": program}))

    assert [note for each in verdict.diagnostics for note in each.notes] == left


def test_a_variant_swaps_a_source_for_an_included_files_binary(programs, tmp_path):
    (tmp_path / "lib").mkdir()
    shutil.copy(programs / "good", tmp_path / "lib/$(my) program")
    swap = {"enclaves": {"a": {"source": None, "binary": "$(my) program"}}}
    both = {"enclaves": {"a": {"binary": "$(my) program"}}}
    write_system(tmp_path / "lib", {"a": enclave()}, variants={"swap": swap, "both": both})
    path = write_system(tmp_path, {}, include=["lib/system.yaml"])

    (conflict,) = compiler.check(path).diagnostics
    shown = yaml.safe_load(ringmaster("show", path, "--variant", "swap").stdout)
    output = composed(path, tmp_path / "out", "swap")

    assert (conflict.rule, conflict.details["variants"]) == ("keys-conflict", ["both"])
    assert shown["enclaves"]["a"]["binary"] == "lib/$(my) program"
    (copy,) = output.rglob("program.elf")
    assert copy.read_bytes() == (programs / "good").read_bytes()
    assert b"rm_start" not in copy.with_name("stripped.elf").read_bytes()


def test_check_and_the_loader_agree_on_damaged_headers(programs, tmp_path):
    options = [
        "-shared",
        "-fPIC",
        f"-I{ROOT}/abi",
        f"-I{ROOT}/secure-os",
        "-o",
        tmp_path / "elf.so",
    ]
    subprocess.run(["gcc", *options, ROOT / "secure-os/portable/elf.c"], check=True)
    elf_read = ctypes.CDLL(tmp_path / "elf.so").elf_read
    elf_read.argtypes = ctypes.c_char_p, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_char_p
    elf_read.restype = ctypes.c_char_p
    project = compiler.check(write_system(tmp_path, {"a": prebuilt(programs / "good")})).analysis
    good, chance, accepted = project.binary("a").stripped, random.Random(1), 0

    def loads(data):
        return not elf_read(data, len(data), 64 << 10, ctypes.create_string_buffer(1024))

    def parsed(data):
        try:
            return parse_program(data, "it")
        except BadInput as fault:
            return str(fault)

    for _ in range(5000):
        data = bytearray(good)
        at = chance.randrange(0, 64 + 3 * 56, 4)
        step = chance.choice([-1, 1]) << chance.choice([0, 1, 2, 12, 13, 16, 31])
        struct.pack_into("<I", data, at, (struct.unpack_from("<I", data, at)[0] + step) % 2**32)
        if isinstance(program := parsed(bytes(data)), str):
            # Only `check` minds what the loader would pass over.
            is_stricter = "truncated" in program or "dynamically" in program
            assert is_stricter or not loads(bytes(data)), program
            continue
        fits = not list(
            excess_size(program_room(project, *enclaves(project)), program, program.loaded_size)
        )
        assert loads(program.stripped) == fits, at
        accepted += fits
    assert 500 < accepted < 4500
