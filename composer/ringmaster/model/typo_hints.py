"""Mistakes of indentation and typing that would show as many errors, or as the wrong one."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice

from ringmaster.base.diagnostics import Diagnostic
from ringmaster.base.text import MOST_CANDIDATES, nearest
from ringmaster.model.rules import MISSING_KEY, UNKNOWN_KEY
from ringmaster.syntax.node import NULLS, Node
from ringmaster.syntax.rules import WRONG_TYPE

_SYNONYMS = {
    **dict.fromkeys(("wcet", "execution_time"), "budget"),
    **dict.fromkeys(("frequency", "freq", "hz"), "rate"),
    **dict.fromkeys(("cpu", "affinity"), "core"),
    **dict.fromkeys(("phase", "release_offset", "start_time"), "offset"),
    "environment": "env",
    "arguments": "args",
    "ram": "memory",
    "tasks": "enclaves",
    **dict.fromkeys(("cwd", "workdir", "working_directory", "folder"), "directory"),
    **dict.fromkeys(("readable", "read_only", "ro"), "read"),
    **dict.fromkeys(("writable", "read_write", "rw", "paths"), "write"),
    **dict.fromkeys(("bind", "serve"), "listen"),
    **dict.fromkeys(("opcodes", "ops", "syscalls"), "operations"),
    "cpus": "cores",
    **dict.fromkeys(("from", "producer", "producers", "writer"), "senders"),
    **dict.fromkeys(("to", "consumer", "consumers", "readers"), "receivers"),
    **dict.fromkeys(("length", "capacity"), "depth"),
    "type": "kind",
    "threads": "tasks",
    "mutexes": "locks",
    "timeout": "limit",
    "latency": "deadline",
    **dict.fromkeys(("cmdline", "bootargs"), "kernel_args"),
    **dict.fromkeys(("on_failure", "on_crash"), "on_fault"),
    **dict.fromkeys(("irq", "irqs"), "interrupts"),
    **dict.fromkeys(("allow", "power"), "may"),
}

_GAPS = ("min_interarrival", "min_inter_arrival", "min_interarrival_time", "interarrival", "mit")
# Scheduling theory's terms that the kernel has no key for: the key that stands in, and how.
_TASK_TERMS = {
    **dict.fromkeys(
        ("jitter", "release_jitter"),
        (
            "",
            "remove it, since the timer releases each job with none; if events with jitter wake "
            "it, make `period` the least time between two: their period less their jitter",
        ),
    ),
    **dict.fromkeys(
        _GAPS,
        (
            "period",
            "write `period`: an enclave that sleeps until an event is released at most that often",
        ),
    ),
}

Entries = Mapping[str, Node]


def meant_for_a_word(section: str) -> str | None:
    """The key that takes a word, where a section has the name that other tools give it."""
    return {"restart": "on_fault"}.get(section)


def _inner_keys(node: Node) -> Collection[str]:
    return node.value.keys() if isinstance(node.value, dict) else ()


def _holds_any(node: Node, keys: Collection[str]) -> bool:
    return any(key in keys for key in _inner_keys(node))


def with_commas_rejoined(entries: Entries, keys: Collection[str]) -> dict[str, Node]:
    """Between braces, YAML reads `budget: 0,5ms` as a budget of 0 and a key `5ms`."""
    joined: dict[str, Node] = {}
    for key, node in entries.items():
        if key not in keys and node.value is None and key[:1].isdigit() and joined:
            name = next(reversed(joined))
            before, span = joined[name], joined[name].span
            text = f"{before.value},{key}"
            if span.source.startswith(text, span.column - 1):
                joined[name] = Node(text, replace(span, length=len(text)), before.key_span)
                continue
        joined[key] = node
    return joined


def unknown_key(key: str, node: Node, keys: Collection[str], guess: bool) -> tuple[Diagnostic, str]:
    """With the key that was probably meant, if there is one."""
    meant = _SYNONYMS.get(key, "") if _SYNONYMS.get(key) in keys else ""
    is_nested = sum(inner in keys for inner in _inner_keys(node)) > 1
    if guess and not meant and not is_nested:
        meant = nearest(key.partition(":")[0], keys) or ""
    if key in _TASK_TERMS and "budget" in keys:
        meant, remedy = _TASK_TERMS[key]
    elif meant and key.startswith(f"{meant}:"):
        remedy = "put a space after the colon"
    elif "." in key and (parts := key.partition("."))[0] in keys:
        remedy, meant = f"write `{parts[0]}:`, and indent `{parts[2]}` under it", parts[0]
    elif key in ("extends", "include", "inherit") and "enclaves" in keys and "include" not in keys:
        remedy, meant = "a variant changes the base alone; share changes with `<<: *anchor`", ""
    elif meant and key != "defaults":  # which is near `vault`
        remedy = f"did you mean `{meant}`?"
    elif is_nested:
        remedy = "if it is an entry of its own, indent it less, and its keys with it"
    elif isinstance(node.value, dict) and "include" in keys:
        remedy = "check its indentation or, if it is there for its anchors, start it with `x-`"
    else:
        remedy = f"check its indentation, or choose from: {', '.join(sorted(keys))}"
    return UNKNOWN_KEY(f"unknown key `{key}`", node.key_label(), help=remedy), meant


def keys_among_names(entries: Entries, keys: Collection[str]) -> dict[str, list[str]]:
    """Keys that are indented as if they were names, by the entry that they follow."""
    strays: dict[str, list[str]] = {}
    owner = ""
    for key, node in entries.items():
        if key in keys and node.value not in (None, *NULLS) and not _holds_any(node, keys):
            strays.setdefault(owner, []).append(key)
        else:
            owner = key
    return strays


def indented_too_little(entries: Entries, strays: Mapping[str, list[str]]) -> Iterator[Diagnostic]:
    for owner, (first, *others) in strays.items():
        yield WRONG_TYPE(
            f"`{first}` is indented as if it were an entry's name",
            entries[first].key_label(),
            *(entries[key].key_label(text="and so is this") for key in others),
            help=f"indent it further, under {f'`{owner}`' if owner else 'a name'}",
        )


def indented_too_much(
    key: str, node: Node, keys: Collection[str], outer_keys: Collection[str]
) -> Diagnostic | None:
    """For a key of the level above, that stands among names."""
    if key not in outer_keys or key in keys or not node.value or _holds_any(node, keys):
        return None
    message = f"`{key}` is indented as if it were an entry's name"
    return WRONG_TYPE(message, node.key_label(), help="indent it less, and what is under it too")


def dash_before_each_key(items: list[Node]) -> Diagnostic | None:
    keys = {key for item in items for key in _inner_keys(item)}
    if len(items) < 2 or len(keys) < len(items) or any(len(_inner_keys(i)) != 1 for i in items):
        return None
    remedy = "keep the dash before the first key alone, and line the others up with that key"
    return WRONG_TYPE("each `- ` starts a new entry", items[1].label(), help=remedy)


def _is_beside(one: Node, other: Node) -> bool:
    """If not, it comes from an included file, or from the base of a variant."""
    first, second = one.key_label().span, other.key_label().span
    is_in_line = first.column == second.column or first.line == second.line
    return first.file == second.file and is_in_line


def misspelt_override(
    name: str, entries: Entries, diagnostics: list[Diagnostic]
) -> Diagnostic | None:
    """For an entry that lacks several keys, and has nearly the name of an inherited one."""
    node = entries[name]
    if node.earlier or sum(each.rule == MISSING_KEY.name for each in diagnostics) < 2:
        return None
    others = islice(entries.items(), MOST_CANDIDATES)
    inherited = [key for key, other in others if other.earlier or not _is_beside(other, node)]
    if not (meant := nearest(name, inherited)):
        return None
    lacks = "; ".join(each.message for each in diagnostics if each.rule == MISSING_KEY.name)
    message = f"`{name}` is a new entry, so {lacks}"
    remedy = f"did you mean to change `{meant}`? If not, add those keys"
    also = entries[meant].key_label(text="a similar name")
    return MISSING_KEY(message, node.key_label(), also, help=remedy)
