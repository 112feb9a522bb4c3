"""`build` holds the compiler's call graph against the stack that an enclave can have."""

import pytest

from support import enclave, ringmaster, write_program, write_system

PROGRAM = """
#define FRAME(name, size, then) __attribute__((noinline)) int name(int n) \\
    { volatile char frame[size]; frame[n] = 1; return then + frame[0]; }
int outer(int n);
static FRAME(inner, 20000, (n ? outer(n - 1) : 0))
static FRAME(beside, 100, 0)
FRAME(outer, 30000, inner(n) + beside(n))
int main(int argc, char **argv) { return outer(argc); }
"""


@pytest.mark.parametrize(
    ("settings", "has"),
    [
        ({"memory": "48KiB"}, "32KiB"),
        ({"memory": "256KiB", "stack": "48KiB", "runtime": "posix"}, "48KiB"),
    ],
)
def test_calls_that_cannot_fit_are_refused(tmp_path, settings, has):
    source = write_program(tmp_path / "source", PROGRAM)
    enclaves = {
        "a": enclave(source, **settings),
        "b": enclave(source, stack="52KiB", memory="1MiB"),
    }

    result = ringmaster("build", write_system(tmp_path, enclaves), cwd=tmp_path)

    assert (result.returncode, result.stderr.count("error[stack-too-small]")) == (1, 1)
    assert f"`a` can need 52KiB of stack, and has {has}" in result.stderr
    assert "`outer` has a frame of 300" in result.stderr


def test_the_assemblers_includes_are_found(tmp_path):
    code = '__asm__(".section .rodata\\ntable: .incbin \\"data/a.bin\\"\\n.text");\nint main() {}'
    source = write_program(tmp_path / "source", code)
    (source / "more.S").write_text('.section .rodata\n.include "rows.txt"\n')
    (source / "rows.txt").write_text('.incbin "../outside.bin"\n')
    (source / "data").mkdir()
    (source / "data/a.bin").write_bytes(b"\0inside")
    (tmp_path / "outside.bin").write_bytes(b"outside")

    result = ringmaster("build", write_system(tmp_path, {"a": enclave(source)}), cwd=tmp_path)

    assert result.returncode == 0, result.stderr
