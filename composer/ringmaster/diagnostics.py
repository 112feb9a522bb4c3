"""Rules, their findings about a user's files, and how those are shown."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]

MOST_CANDIDATES = 255
"""How many of a user's own names are worth searching for a near one."""

_WIDEST_EXCERPT = 120
_LONGEST_MESSAGE = 1000
_MOST_PLACES_SHOWN = 12
_MOST_CHOICES_SHOWN = 20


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
    severity: Severity = "error"
    notes: tuple[str, ...] = ()
    details: Mapping[str, object] = field(default_factory=dict, compare=False)
    """More fields for programs."""

    def as_json(self) -> dict[str, object]:
        return {
            "rule": self.rule,
            "severity": self.severity,
            "message": self.message,
            "help": self.help,
            **_place(self.at.span),
            "label": self.at.text,
            "related": [{"message": label.text, **_place(label.span)} for label in self.also],
            "notes": list(self.notes),
            **self.details,
        }

    def as_text(self) -> str:
        shown, others = self.also[:_MOST_PLACES_SHOWN], self.also[_MOST_PLACES_SHOWN:]
        gutter = max(len(str(label.span.line)) for label in (self.at, *shown))
        lines = [f"{self.severity}[{self.rule}]: {self.message}", *_excerpt(self.at, "^", gutter)]
        for label in shown:
            lines += _excerpt(label, "-", gutter)
        if others:
            lines.append(f"note: `--format json` lists {len(others)} more places")
        lines += (f"note: {note}" for note in self.notes)
        lines.append(f"help: {self.help}")
        return "\n".join(map(visible, lines))


class Rule(NamedTuple):
    """What `explain`, SARIF and the manual say of a rule. Calling it gives a finding."""

    name: str
    summary: str
    reason: str
    remedy: str
    """Also a finding's help, unless that has something more exact to say."""
    example: str = ""
    """Breaks this rule alone when merged over a sound description. A test does so."""
    example_file: Literal["description", "board"] = "description"
    severity: Severity = "error"

    def __call__(
        self, message: str, at: Label, *also: Label, help: str = "", notes: Sequence[str] = ()
    ) -> Diagnostic:
        others = tuple(label for label in dict.fromkeys(also) if label != at)
        message, help = shortened(message), shortened(help or self.remedy)
        return Diagnostic(self.name, message, help, at, others, self.severity, tuple(notes))


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for a name that isn't among the choices."""
    known = sorted(choices)
    if close := nearest(word, known):
        return f"did you mean `{close}`?"
    more = ", ..." * (len(known) > _MOST_CHOICES_SHOWN)
    return f"choose from: {', '.join(known[:_MOST_CHOICES_SHOWN])}{more}" if known else "remove it"


def nearest(word: str, choices: Iterable[str]) -> str | None:
    import difflib  # only mistakes pay for it

    by_lower_case = {choice.lower()[:100]: choice for choice in choices}
    close = difflib.get_close_matches(word.lower()[:100], list(by_lower_case), n=1)
    return by_lower_case[close[0]] if close else None


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def listed(names: Iterable[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def visible(line: str) -> str:
    """Keeps a file's control characters from acting on the terminal."""
    if line.isprintable():
        return line
    return "".join(char if char.isprintable() else " " for char in line)


def shortened(text: str) -> str:
    """What a user typed may be of any length."""
    half = _LONGEST_MESSAGE // 2
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:half]}...{text[-half:]}"


def _place(span: Span) -> dict[str, object]:
    return {"file": str(span.file), "line": span.line, "column": span.column}


def _excerpt(label: Label, marker: str, gutter: int) -> list[str]:
    span = label.span
    heading = f"{'':{gutter}}--> {span.file}:{span.line}:{span.column}"
    if not span.source:
        return [heading]
    start, length = span.column - 1, min(span.length, _WIDEST_EXCERPT // 2)
    fits = start + length <= _WIDEST_EXCERPT
    skipped = 0 if fits else start - _WIDEST_EXCERPT // 2
    indent, marked = span.source[skipped:start], span.source[start : start + length]
    underline = " " * _width(indent) + marker * max(1, _width(marked))
    return [
        heading,
        f"{span.line:>{gutter}} | {span.source[skipped : skipped + _WIDEST_EXCERPT]}",
        f"{'':{gutter}} | {underline} {label.text}".rstrip(),
    ]


def _width(text: str) -> int:
    """In a terminal's columns."""
    spacing = [char for char in text if not unicodedata.combining(char)]
    return len(spacing) + sum(unicodedata.east_asian_width(char) in "WF" for char in spacing)
