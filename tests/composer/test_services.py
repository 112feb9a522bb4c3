"""The user's own programs in Linux, and what `run` adds for them."""

import subprocess

import pytest

from ringmaster import compiler
from support import HELLO, composed, enclave, ringmaster, write_system


def system(folder, command, data=None, mode=0o755, **linux):
    files = linux.pop("files", {})
    if data is not None:
        (folder / "ui").write_bytes(data)
        (folder / "ui").chmod(mode)
        files["/usr/bin/ui"] = "ui"
    linux |= {"files": files, "services": {"ui": {"command": command}}}
    return write_system(folder, {"a": enclave()}, linux=linux)


def found(*arguments, **settings):
    return [each.message for each in compiler.check(system(*arguments, **settings)).diagnostics]


def compiled(folder, name, code, *flags, compiler="aarch64-linux-gnu-gcc"):
    command = [compiler, "-nostdlib", "-xc", "-", "-o", folder / name, *flags]
    subprocess.run(command, input=code.encode(), check=True)
    return (folder / name).read_bytes()


@pytest.mark.parametrize(
    ("command", "data", "message"),
    [
        ([], None, "`ui` has no program"),
        (["/usr/bin/ui --fast"], b"#!/bin/sh\n", "no shell splits a command at its spaces"),
        (["A=1", "ui"], None, "`A=1` can't name a program"),
        (["./ui"], None, "`./ui` can't name a program"),
        (["/usr/bin/ui"], None, "the quick image has no /usr/bin/ui"),
        (["python3", "-V"], None, "the quick image has no python3"),
        (["ui"], b"echo\n", "/usr/bin/ui is neither a program nor a script"),
        (["ui"], b"\xef\xbb\xbf#!/bin/sh\n", "/usr/bin/ui is neither a program nor a script"),
        (["ui"], b"#!/bin/sh\r\n", "/usr/bin/ui has Windows' line ends"),
        (["ui"], b"#!/bin/bash\n", "the quick image lacks `/bin/bash`, which /usr/bin/ui needs"),
    ],
)
def test_a_command_that_cannot_run_is_named(tmp_path, command, data, message):
    assert found(tmp_path, command, data) == [message]


def test_a_script_must_be_executable(tmp_path):
    assert found(tmp_path, ["ui"], b"#!/bin/sh\n") == []
    assert found(tmp_path, ["ui"], b"#!/bin/sh\n", 0o644) == ["/usr/bin/ui is not executable"]


def test_a_program_for_this_machine_is_refused(tmp_path):
    data = compiled(tmp_path, "native", "void _start(void) {}", compiler="gcc")

    assert found(tmp_path, ["ui"], data) == ["/usr/bin/ui is a program for x86_64"]


def test_libraries_of_libraries_are_looked_for(tmp_path):
    linked = "-Wl,--no-as-needed", f"-L{tmp_path}", f"-Wl,-rpath-link={tmp_path}"
    compiled(tmp_path, "libdeep.so", "int deep;", "-shared")
    compiled(tmp_path, "libnear.so", "int near;", "-shared", *linked, "-ldeep")
    compiled(tmp_path, "ld.so", "", "-shared")
    data = compiled(tmp_path, "ui", "void _start(void) {}", *linked, "-lnear", "-Wl,-I/lib/ld.so")

    def lacking(*names, **linux):
        files = {f"/lib/{name}": name for name in names}
        return "".join(found(tmp_path, ["ui"], data, files=files, **linux))

    assert "lacks `/lib/ld.so` and `libnear.so`, which" in lacking()
    assert "lacks `libdeep.so`, which" in lacking("ld.so", "libnear.so")
    assert lacking("ld.so", "libnear.so", "libdeep.so") == lacking(packages=["near"]) == ""


def test_a_commands_words_stay_text(tmp_path):
    words = ["a b", "$(touch run)", "it's", "%n", "", "*"]
    script = b'#!/bin/sh\nprintf "<%s>" "$@"\n'
    out = composed(system(tmp_path, ["/usr/bin/ui", *words], script), tmp_path / "out")
    (launcher,) = (each for each in (out / "launchers").glob("*ui*") if each.is_file())
    (unit,) = (out / "launchers/systemd").glob("*ui*")

    subprocess.run(["shellcheck", launcher], check=True)
    assert "'$(touch run)'" in launcher.read_text()
    assert '"$$(touch run)"' in unit.read_text()
    assert "%%n" in unit.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--forward", "localhost:80"], "write it as `8080`"),
        (["--forward", "70000"], "write it as `8080`"),
        (["--forward", "8080", "--forward", "tcp/8080:81"], "tcp/8080 is forwarded twice"),
        (["--shell", "--kas"], "it is for the quick image"),
    ],
)
def test_a_bad_option_of_run_is_refused_before_the_build(tmp_path, arguments, message):
    result = ringmaster("run", HELLO, "-o", tmp_path / "out", *arguments)

    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "out").exists()
