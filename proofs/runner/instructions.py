"""Ties a litmus test to the C: each statement must compile to the instruction that it assumes."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from checking import Check, Edit, Failure, copy_of_sources, output_of
from handshakes import Handshake, Side
from ringmaster.base.host import CROSS
from ringmaster.base.resources import PACKAGE

ORDERING = re.compile(r"\b(LDAR|LDAXR|LDAPR|STLR|STLXR|DMB \w+)[BH]?\b")

Instructions = dict[tuple[Path, int], set[str]]


class Mismatch(Failure):
    """The code is not what the litmus test assumes."""


def instruction_checks(handshake: Handshake) -> Iterator[Check]:
    name = f"instructions.{handshake.name}"
    yield Check(name, partial(_compare, handshake, None))
    yield Check(f"{name} fails with {handshake.bug}", partial(_refute, handshake))


def _refute(handshake: Handshake) -> None:
    try:
        _compare(handshake, handshake.bug)
    except Mismatch:
        return
    raise Failure("the instructions match in spite of the bug")


def _compare(handshake: Handshake, edit: Edit | None) -> None:
    with copy_of_sources(edit) as tree:
        instructions = _compile(handshake.sources, tree)
        assumed = set(ORDERING.findall((tree / handshake.litmus).read_text()))
        required = {each for side in handshake.sides for _, each in side.statements if each}
        if not required <= assumed:
            raise Failure(f"the litmus test has {sorted(assumed)}, the sides {sorted(required)}")
        if any("LDAPR" in each for each in instructions.values()):
            raise Mismatch("the compiler has used LDAPR, which may pass an earlier STLR")
        for side in handshake.sides:
            _compare_side(side, tree, instructions)


def _compare_side(side: Side, tree: Path, instructions: Instructions) -> None:
    path = (tree / side.file).resolve()
    text = path.read_text()
    if not (body := re.search(rf"^\w.*\b{side.function}\((?s:.*?)^}}", text, re.M)):
        raise Mismatch(f"{side.file} has no function {side.function}")
    position = body.start()
    for statement, instruction in side.statements:
        position = text.find(statement, position, body.end())
        if position < 0:
            raise Mismatch(f"{side.function} lacks `{statement}`, or has it out of order")
        line = text.count("\n", 0, position) + 1
        if instruction and instruction not in instructions[path, line]:
            raise Mismatch(f"{side.file}:{line}: `{statement}` has no {instruction}")


def _compile(sources: tuple[str, ...], tree: Path) -> Instructions:
    """With the product's own makefiles. Gives the ordering instructions of each line."""
    shutil.copy(PACKAGE / "tools/trace/declared.h", tree)
    (tree / "config.c").touch()
    # The proofs fetch no Mbed TLS, and nothing is linked.
    (tree / "include/mbedtls").mkdir(parents=True, exist_ok=True)
    (tree / "include/mbedtls/sha256.h").write_text(
        "int mbedtls_sha256(const unsigned char *, unsigned long, unsigned char *, int);\n"
    )
    instructions: Instructions = defaultdict(set)
    for source in sources:
        folder, _, name = source.partition("/")
        target = tree / "objects" / f"{name}.o"
        settings = [f"CC={CROSS}gcc", f"O={tree}/objects", f"CONFIG={tree}", f"MBEDTLS={tree}"]
        output_of(["make", "-s", "-C", folder, *settings, target], tree)
        place = (tree, 0)
        for line in output_of([f"{CROSS}objdump", "-dl", target], tree).splitlines():
            if found := re.match(r"(/\S+):(\d+)", line):
                place = Path(found[1]).resolve(), int(found[2])
            else:
                instruction = " ".join(line.upper().split("\t")[2:])
                instructions[place].update(ORDERING.findall(instruction))
    return instructions
