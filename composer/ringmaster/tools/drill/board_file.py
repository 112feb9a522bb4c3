"""Finds the board file to calibrate, and puts measured overheads into it."""

import codecs
import tempfile
from contextlib import suppress
from pathlib import Path

from ringmaster.base.errors import Rejected, RingmasterError, UsageError
from ringmaster.base.output import replace_file
from ringmaster.base.units import DURATION
from ringmaster.model.board import Board, Overheads
from ringmaster.model.validate import validate
from ringmaster.project.loading import built_in_boards, load_project
from ringmaster.syntax.document import read_document


def find_board(name: str) -> tuple[Path, Board]:
    """From a built-in board's name, a board file, or a description."""
    built_in = built_in_boards()
    path = built_in.get(name, Path(name))
    if not path.is_file():
        hint = f"give a description, a board file, or one of: {', '.join(built_in)}"
        raise UsageError(f"there is no file or board `{name}`", hint)
    tree = read_document(path)
    if tree.child("board") or tree.child("include") or tree.child("enclaves"):
        project = load_project(path)
        return project.board_tree.span.file, project.board
    return path, validate(Board, tree)


def write_overheads(path: Path, overheads: Overheads, are_estimates: bool = False) -> None:
    """Replaces or adds the values alone, so the file keeps its comments and layout."""
    tree, original = read_document(path), path.read_bytes()
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    lines = original.removeprefix(mark).splitlines(keepends=True)
    section, shown = tree.find("overheads"), {key: DURATION.show(ns) for key, ns in overheads}
    changes = [(node.span, shown[key]) for key in shown if (node := section.child(key))]
    first = section.key_label("switch").span
    its_line = lines[first.line - 1].decode(errors="replace")
    indent, line_end = its_line[: first.column - 1], its_line[len(its_line.rstrip("\r\n")) :]
    separator = line_end + indent if indent.isspace() else ", "
    added = "".join(f"{key}: {shown[key]}{separator}" for key in shown if not section.child(key))
    changes.append((first, f"{added}switch"))
    before = validate(Board, tree)
    if flag := tree.child("overheads_estimated"):
        changes.append((flag.span, str(are_estimates).lower()))
    # From the right, so that a change moves no other value on its line.
    for span, value in sorted(changes, key=lambda change: -change[0].column):
        line, start = lines[span.line - 1].decode(errors="replace"), span.column - 1
        lines[span.line - 1] = (line[:start] + value + line[start + span.length :]).encode()
    if are_estimates and not flag:
        place = tree.key_label("overheads").span.line - 1
        ending = lines[place][len(lines[place].rstrip(b"\r\n")) :]
        lines.insert(place, b"overheads_estimated: true" + ending)
    changed = mark + b"".join(lines)
    wanted = before.changed(overheads=overheads, overheads_estimated=are_estimates)
    with tempfile.NamedTemporaryFile(suffix=".yaml") as trial, suppress(Rejected):
        Path(trial.name).write_bytes(changed)
        if validate(Board, read_document(Path(trial.name))) == wanted:
            replace_file(path.resolve(), changed)
            return
    hint = "give each its own value, with no anchor, in UTF-8; or copy the figures by hand"
    raise RingmasterError(f"cannot replace the overheads in {path}", hint)
