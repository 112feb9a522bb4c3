"""One tree laid over another."""

from collections.abc import Iterator
from itertools import islice

from ringmaster.base.diagnostics import Diagnostic, Rule, Span
from ringmaster.base.text import MOST_CANDIDATES, did_you_mean
from ringmaster.syntax.node import NULLS, Node, Removal
from ringmaster.syntax.rules import NOTHING_TO_REMOVE

_NAMED_ENTRIES = {
    ("enclaves",),
    ("networks",),
    ("variants",),
    *(("linux", key) for key in ("files", "repos", "services")),
}


BLANK_CHANGE = Rule(
    "blank-change",
    "A variant names an enclave, and changes nothing in it.",
    "Other YAML tools read a blank as `null`, but here only `null` removes the enclave.",
    "write `null` after it to remove it, or indent its changes under it",
    "enclaves:\n  a: {}\nvariants:\n  lite:\n    enclaves:\n      a:",
    severity="warning",
)


def _has_named_entries(place: tuple[str, ...]) -> bool:
    return place in _NAMED_ENTRIES or (place[::2] == ("networks", "clients") and len(place) == 3)


class Merger:
    def __init__(self) -> None:
        self._used: set[Span] = set()
        self._idle: dict[Span, tuple[str, Node, dict[str, Node]]] = {}

    def merge(self, base: Node | None, override: Node, place: tuple[str, ...] = ()) -> Node:
        if not isinstance(override.value, dict):
            is_blank = override.value is None
            return base if base and isinstance(base.value, dict) and is_blank else override
        inherited = base.value if base and isinstance(base.value, dict) else {}
        merged = dict(inherited)
        for key, node in override.value.items():
            old = merged.get(key)
            # Any other `null` is left to the model, which knows where it is text.
            nulled = _has_named_entries(place) and node.value in NULLS
            if not nulled and not isinstance(node, Removal):
                merged[key] = self.merge(old, node, (*place, key))
            elif merged.pop(key, None):
                self._used.add(node.span)
            else:
                self._idle[node.span] = key, node, inherited
        earlier = (*base.earlier, base.key_span) if base and base.key_span and inherited else ()
        return Node(merged, override.span, override.key_span, earlier)

    def idle_removals(self) -> Iterator[Diagnostic]:
        for span, (key, node, present) in self._idle.items():
            if span not in self._used:
                remedy = did_you_mean(key, islice(present, MOST_CANDIDATES))
                message = f"there is no `{key}` here to remove"
                yield NOTHING_TO_REMOVE(message, node.key_label(), help=remedy)


class VariantMerger(Merger):
    """The base is a product too, so a value where it needs a map is an error that must stay one."""

    def __init__(self) -> None:
        super().__init__()
        self.warnings: list[Diagnostic] = []

    def merge(self, base: Node | None, override: Node, place: tuple[str, ...] = ()) -> Node:
        if base and override.value is None and place[:-1] == ("enclaves",):
            message = f"`{place[-1]}` stays as it is"
            self.warnings.append(BLANK_CHANGE(message, override.key_label()))
        is_value = base and not isinstance(base.value, dict) and base.value not in (None, *NULLS)
        if base and is_value and isinstance(override.value, dict) and _holds_a_map(place):
            return base
        return super().merge(base, override, place)


def _holds_a_map(place: tuple[str, ...]) -> bool:
    is_named = place in _NAMED_ENTRIES or place[:-1] in (("enclaves",), ("linux", "repos"))
    return is_named or place == ("linux",) or place[2:] in (("env",), ("secrets",), ("proxy",))
