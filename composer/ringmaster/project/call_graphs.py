"""How deep a program's stack gets, from the call graphs that GCC writes beside it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_FRAME = re.compile(r'^node: \{ title: "(.*?)" label: "(.*?)\\n(.*)\\n(\d+) bytes', re.MULTILINE)
_CALL = re.compile(r'^edge: \{ sourcename: "(.*?)" targetname: "(.*?)"', re.MULTILINE)
# In C++, a call names one symbol of a constructor or destructor, and its code has the other.
_ALIAS = re.compile(r"(?<=[CD])1(?=[EIB])")


class Calls(NamedTuple):
    size: int
    """Of all their frames."""
    frames: tuple[tuple[str, int], ...]
    """The outermost comes first."""


def deepest_calls(graphs: Iterable[Path]) -> Calls:
    """From `main`. It counts no recursion, call through a pointer or library, so it is a least."""
    text = "".join(path.read_text(errors="replace") for path in graphs)
    frames = {title: (_name(*label), int(size)) for title, *label, size in _FRAME.findall(text)}
    callees: dict[str, list[str]] = {title: [] for title in frames}
    for caller, called in _CALL.findall(text):
        callee = called if called in frames else _ALIAS.sub("2", called)
        if caller in frames and callee in frames:
            callees[caller].append(callee)
    # For each function that is done, its depth and its deepest callee.
    deepest: dict[str, tuple[int, str]] = {}
    seen, path = {"main"}, ["main"] if "main" in frames else []
    waiting = {title: iter(each) for title, each in callees.items()}
    while path:
        if following := next((each for each in waiting[path[-1]] if each not in seen), None):
            seen.add(following)
            path.append(following)
            continue
        title = path.pop()
        done = ((deepest[each][0], each) for each in callees[title] if each in deepest)
        depth, callee = max(done, default=(0, ""))
        deepest[title] = depth + frames[title][1], callee
    chain, title = [], "main"
    while title in deepest:
        chain.append(frames[title])
        title = deepest[title][1]
    return Calls(sum(size for _, size in chain), tuple(chain))


def _name(signature: str, place: str) -> str:
    """GCC cuts off the start of a signature that has `...` in it."""
    name = signature.partition(" [with ")[0]
    return name if re.match(r"[\w{]", name) else place.rpartition("/")[2]
