"""Every rule, for `explain`, SARIF and the manual."""

import textwrap
from collections.abc import Iterator

from ringmaster.base.diagnostics import Rule
from ringmaster.base.text import only_if
from ringmaster.checks.registry import declared_in
from ringmaster.compiler import RULES, TOPICS

_WIDTH = 100
BY_NAME = {rule.name: rule for rule in RULES}


def _by_topic() -> Iterator[tuple[str, list[Rule]]]:
    """A rule that a later module imports stays under its first topic."""
    left = dict(BY_NAME)
    for topic, modules in TOPICS.items():
        names = (rule.name for rule in declared_in(modules, Rule))
        yield topic, [left.pop(name) for name in names if name in left]


def index() -> str:
    width = max(map(len, BY_NAME))
    return "\n\n".join(
        "\n".join([topic, *(f"  {rule.name:{width}}  {rule.summary}" for rule in rules)])
        for topic, rules in _by_topic()
    )


def explanation(rule: Rule) -> str:
    parts = [f"{rule.severity}[{rule.name}]: {rule.summary}", rule.reason, f"help: {rule.remedy}"]
    parts = [textwrap.fill(part, _WIDTH, break_on_hyphens=False) for part in parts]
    if rule.example:
        lead = f"For example, in a {rule.example_file} that is otherwise sound:"
        parts[2:2] = lead, textwrap.indent(rule.example, "    ")
    return "\n\n".join(parts)


def markdown(rule: Rule) -> str:
    summary = only_if(rule.severity == "warning", "*A warning.* ") + rule.summary
    remedy = rule.remedy.replace("<", "&lt;")
    text = f"{summary} {rule.reason} **Remedy:** {remedy}."
    text = textwrap.fill(text, _WIDTH, break_on_hyphens=False)
    heading = only_if(rule.example_file == "board", "# In a board file\n")
    return f"{text}\n\n```yaml\n{heading}{rule.example}\n```" if rule.example else text


def reference() -> str:
    parts = [
        "<!-- Made from the rules by `make schemas`. Edit them, and not this file. -->\n# Rules",
        "`ringmaster explain RULE` prints the same text. A rule's name never changes. Each example "
        "shows only\nthe wrong keys, in a file that is otherwise sound.",
        "Some errors need no rule, because no description can cause them. Ringmaster lays out "
        "every address\nspace itself, and Linux's device tree is corrected "
        "from the stage-2 tables themselves.",
    ]
    for topic, rules in _by_topic():
        parts += [f"## {topic}", *(f"### {rule.name}\n\n{markdown(rule)}" for rule in rules)]
    return "\n\n".join(parts) + "\n"
