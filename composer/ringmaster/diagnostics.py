"""Findings about a user's files, and how they are shown."""

import difflib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

_WIDEST_EXCERPT = 120


@dataclass(frozen=True)
class Span:
    """A place in a file. Lines and columns count from 1."""

    file: Path
    line: int = 1
    column: int = 1
    length: int = 1
    source: str = field(default="", compare=False)


@dataclass(frozen=True)
class Label:
    span: Span
    text: str = ""


@dataclass(frozen=True)
class Diagnostic:
    rule: str
    message: str
    help: str
    at: Label
    also: tuple[Label, ...] = ()
    severity: Literal["error", "warning"] = "error"

    def as_json(self) -> dict[str, object]:
        return {
            "rule": self.rule,
            "severity": self.severity,
            "message": self.message,
            "help": self.help,
            **_place(self.at.span),
            "related": [{"message": label.text, **_place(label.span)} for label in self.also],
        }

    def as_text(self) -> str:
        gutter = max(len(str(label.span.line)) for label in (self.at, *self.also))
        lines = [f"{self.severity}[{self.rule}]: {self.message}", *_excerpt(self.at, "^", gutter)]
        for label in self.also:
            lines += _excerpt(label, "-", gutter)
        lines.append(f"help: {self.help}")
        return "\n".join(map(_visible, lines))


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for a name that isn't among the choices."""
    known = sorted(choices)
    if close := nearest(word, known):
        return f"did you mean `{close}`?"
    return f"choose from: {', '.join(known)}"


def nearest(word: str, choices: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word.lower()[:100], list(choices), n=1)), None)


def _place(span: Span) -> dict[str, object]:
    return {"file": str(span.file), "line": span.line, "column": span.column}


def _excerpt(label: Label, marker: str, gutter: int) -> list[str]:
    span = label.span
    heading = f"{'':{gutter}}--> {span.file}:{span.line}:{span.column}"
    if not span.source:
        return [heading]
    skipped = max(0, span.column - _WIDEST_EXCERPT // 2)
    underline = " " * (span.column - 1 - skipped) + marker * min(span.length, _WIDEST_EXCERPT // 2)
    return [
        heading,
        f"{span.line:>{gutter}} | {span.source[skipped : skipped + _WIDEST_EXCERPT]}",
        f"{'':{gutter}} | {underline} {label.text}".rstrip(),
    ]


def _visible(line: str) -> str:
    """Keeps a file's control characters from acting on the terminal."""
    return "".join(" " if unicodedata.category(char) in ("Cc", "Cs") else char for char in line)
