"""What the features have in common: names that must exist, and limits."""

from collections.abc import Collection, Sized

from ringmaster.base.diagnostics import Label, Rule
from ringmaster.base.text import MOST_CANDIDATES, suggest
from ringmaster.checks.registry import Findings

UNKNOWN_NAME = Rule(
    "unknown-name",
    "A list names an enclave, a task or a template that doesn't exist.",
    "A variant that removes an enclave must also remove it from each channel, chain, bus, "
    "region and supervisor.",
    "correct the name",
    "channels:\n  c: {senders: [a], receivers: [b], size: 8B}\nenclaves:\n  a: {}",
)
TOO_MANY = Rule(
    "too-many",
    "There are more tasks, locks, steps, registers or chip selects than the kernel takes.",
    "Each limit bounds a loop in the kernel, whose time is part of every bound.",
    "keep to the number that the message gives",
)


def missing(kind: str, name: str, known: Collection[str], at: Label) -> Findings:
    if name not in known:
        remedy = suggest(name, sorted(known)[:MOST_CANDIDATES])
        yield UNKNOWN_NAME(f"there is no {kind} `{name}`", at, help=remedy)


def excess(owner: str, noun: str, things: Sized, most: int, at: Label) -> Findings:
    if len(things) > most:
        message = f"{owner} has {len(things)} {noun}, and can have {most}"
        yield TOO_MANY(message, at, help=f"keep to {most}")
