"""Every rule, gathered from where it is defined, for `explain`, SARIF and the manual.

`make schemas` writes docs/rules.md from it.
"""

import sys
import textwrap
from pathlib import Path

from ringmaster.diagnostics import Rule
from ringmaster.load import binaries as binary_files
from ringmaster.load import copies, merging, sources
from ringmaster.load import faults as files
from ringmaster.model import faults as shape
from ringmaster.rules import (
    address_map,
    binaries,
    board,
    buses,
    chains,
    channels,
    children,
    contents,
    deadlines,
    devices,
    emulation,
    flows,
    isolation,
    linked,
    linux_memory,
    memory,
    paths,
    programs,
    proxies,
    read_only,
    references,
    sandbox,
    sd_card,
    secrets,
    sizing,
    tasks,
    templates,
    time,
    variants,
    zones,
)

_WIDTH = 100
_MODULES = {
    "Files": (files,),
    "Shape": (shape,),
    "Programs": (programs, secrets, zones, sources, binary_files, binaries),
    "Linux's side": (proxies, sandbox, linux_memory, paths, read_only, contents, copies),
    "Variants": (variants, merging),
    "Memory": (memory, address_map),
    "Devices": (devices,),
    "Isolation": (isolation,),
    "Time": (time, deadlines),
    "Children": (children,),
    "Channels": (references, channels, chains),
    "Tasks": (tasks, sizing),
    "Buses": (templates, buses),
    "Labels": (flows,),
    "Boards": (board, sd_card, emulation),
    "At build time": (linked,),
}


def _gathered() -> dict[str, list[Rule]]:
    """A rule that a later module imports stays under its first subject."""
    subjects: dict[Rule, str] = {}
    for subject, modules in _MODULES.items():
        for value in (value for module in modules for value in vars(module).values()):
            if isinstance(value, Rule):
                subjects.setdefault(value, subject)
    return {subject: [r for r in subjects if subjects[r] == subject] for subject in _MODULES}


BY_SUBJECT = _gathered()
BY_NAME = {rule.name: rule for rules in BY_SUBJECT.values() for rule in rules}


def index() -> str:
    width = max(map(len, BY_NAME))
    return "\n\n".join(
        "\n".join([subject, *(f"  {rule.name:{width}}  {rule.summary}" for rule in rules)])
        for subject, rules in BY_SUBJECT.items()
    )


def explanation(rule: Rule) -> str:
    parts = [f"{rule.severity}[{rule.name}]: {rule.summary}", rule.reason, f"help: {rule.remedy}"]
    parts = [textwrap.fill(part, _WIDTH, break_on_hyphens=False) for part in parts]
    if rule.example:
        example = textwrap.indent(rule.example, "    ")
        parts.insert(
            2, f"For example, in a {rule.example_file} that is otherwise sound:\n\n{example}"
        )
    return "\n\n".join(parts)


def markdown(rule: Rule) -> str:
    summary = "*A warning.* " * (rule.severity == "warning") + rule.summary
    remedy = rule.remedy.replace("<", "&lt;")
    text = f"{summary} {rule.reason} **Remedy:** {remedy}."
    text = textwrap.fill(text, _WIDTH, break_on_hyphens=False)
    heading = "# In a board file\n" * (rule.example_file == "board")
    return f"{text}\n\n```yaml\n{heading}{rule.example}\n```" if rule.example else text


def reference() -> str:
    parts = [
        "<!-- Made from the rules by `make schemas`. Edit them, and not this file. -->\n# Rules",
        "`ringmaster explain RULE` prints the same text. A rule's name never changes. Each example "
        "shows only\nthe keys at fault, in a file that is otherwise sound.",
        "Some faults need no rule, because no description can cause them. Ringmaster lays out "
        "every address\nspace itself, no driver does DMA, and Linux's device tree is corrected "
        "from the stage-2 tables themselves.",
    ]
    for subject, rules in BY_SUBJECT.items():
        parts += [f"## {subject}", *(f"### {rule.name}\n\n{markdown(rule)}" for rule in rules)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference(), encoding="utf-8")
