"""A tree of text to a model, with every mismatch explained at its place.

Each value is judged alone. One that is at fault becomes unknown in the model, so the rules can
still judge all that doesn't depend on it. A model's own `model_validate` gives all or nothing.
"""

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BeforeValidator
from pydantic_core import SchemaValidator, ValidationError
from pydantic_core.core_schema import bool_schema

from ringmaster.diagnostics import Diagnostic, Label, nearest, suggest
from ringmaster.errors import Rejected
from ringmaster.load.faults import WRONG_TYPE
from ringmaster.load.node import NULLS, Node
from ringmaster.model.faults import MISSING_KEY, UNKNOWN_CHOICE, UNKNOWN_FORMAT, UNKNOWN_KEY
from ringmaster.model.fields import Section, Unknown, where_known
from ringmaster.model.system import Periodic, period_fault
from ringmaster.model.units import BadValue

Model = TypeVar("Model", bound=Section)

_SYNONYMS = {
    **dict.fromkeys(("wcet", "execution_time"), "budget"),
    **dict.fromkeys(("frequency", "freq", "hz"), "rate"),
    **dict.fromkeys(("cpu", "affinity"), "core"),
    "environment": "env",
    "arguments": "args",
    "ram": "memory",
    "tasks": "enclaves",
}
_MOST_SUGGESTIONS = 500  # each takes as long as validating fifty values


def validate(model: type[Model], tree: Node) -> Model:
    validator = Validator()
    section = validator.section(model, tree)
    if validator.faults:
        raise Rejected(only_format_faults(validator.faults))
    return section


def only_format_faults(faults: list[Diagnostic]) -> list[Diagnostic]:
    """If there are any. What looks wrong in a newer format may be right."""
    return [each for each in faults if each.rule == UNKNOWN_FORMAT.name] or faults


class Validator:
    def __init__(self, is_complete: bool = True, unneeded: Collection[str] = ()) -> None:
        """`unneeded` are required keys that may be left out all the same."""
        self.faults: list[Diagnostic] = []
        self._is_complete, self._unneeded = is_complete, unneeded

    def section(
        self, model: type[Model], node: Node, name: str = "this file", strays: Collection[str] = ()
    ) -> Model:
        """`strays` are keys that were meant for it, and have been reported where they stand."""
        kinds = _kinds(model)
        if not isinstance(node.value, dict):
            if not strays:
                self._not_a_map(node, name)
            return model.partly_known({}, kinds)
        entries = self._with_commas_rejoined(node.value, kinds)
        given = {k: n for k, n in entries.items() if k in kinds and not model.is_absent(k, n.value)}
        excused = {*strays, *(() if self._is_complete else kinds)}
        excused.update(
            self._unknown_key(key, entries, kinds) for key in entries if key not in kinds
        )
        excused -= given.keys()

        values: dict[str, Any] = {}
        for key, child in given.items():
            with where_known:
                values[key] = self.value(kinds[key], child, key)
        for key in _required(model):
            if key not in given and key not in excused and key not in self._unneeded:
                self._missing(model, node, key)
        unknown = excused | (given.keys() - values.keys())
        if issubclass(model, Periodic):
            unknown = self._with_one_period(node, given.keys(), unknown)
        return model.partly_known(values, unknown)

    def value(self, kind: Any, node: Node, name: str) -> Any:
        """Raises Unknown once it has reported a fault that leaves nothing of the value."""
        shape, parts = _shape(kind)
        if shape is Section:
            return self.section(parts[0], node, name)
        if shape is dict:
            return self._map(parts[0], parts[1], node, name)
        if shape is tuple:
            return self._list(parts[0], node, name)
        if shape is Literal:
            return self._choice(parts, node, name)
        return self._scalar(parts[0], node, name)

    def _scalar(self, parse: Callable[[object], object], node: Node, name: str) -> Any:
        try:
            return parse(node.value)
        except BadValue as fault:
            self.faults.append(fault.at(node.label()))
        except ValidationError:
            self._wrong_type(f"`{name}` must be true or false", node, "write `true` or `false`")
        raise Unknown(name)

    def _choice(self, choices: Sequence[str], node: Node, name: str) -> str:
        if isinstance(node.value, str) and node.value in choices:
            return node.value
        message = f"`{name}` takes {' or '.join(f'`{each}`' for each in choices)}"
        remedy = suggest(node.value if isinstance(node.value, str) else "", choices)
        self.faults.append(UNKNOWN_CHOICE(message, node.label(), help=remedy))
        raise Unknown(name)

    def _list(self, kind: Any, node: Node, name: str) -> tuple[Any, ...]:
        if not isinstance(node.value, list):
            remedy = "write it as `[first, second]`, or start each entry with `- `"
            self._wrong_type(f"`{name}` must be a list", node, remedy)
            raise Unknown(name)
        items = []
        for item in node.value:
            with where_known:
                items.append(self.value(kind, item, name))
        if len(items) < len(node.value):
            raise Unknown(name)
        return tuple(items)

    def _map(self, key_kind: Any, kind: Any, node: Node, name: str) -> dict[str, Any]:
        if not isinstance(node.value, dict):
            self._not_a_map(node, name)
            raise Unknown(name)
        shape, parts = _shape(kind)
        strays = self._strays(node.value, parts[0]) if shape is Section else {}
        misplaced = {key for keys in strays.values() for key in keys}
        values = {}
        for key, child in node.value.items():
            if key in misplaced:
                continue
            with where_known:
                self.value(key_kind, Node(key, child.key_span or child.span), name)
            with where_known:
                if key in strays:
                    values[key] = self.section(parts[0], child, key, strays[key])
                else:
                    values[key] = self.value(kind, child, key)
        if len(values) + len(misplaced) < len(node.value):
            raise Unknown(name)
        return values

    def _strays(self, entries: dict[str, Node], model: type[Section]) -> dict[str, list[str]]:
        """Keys that are indented as if they were names, by the entry that they follow."""
        strays: dict[str, list[str]] = {}
        owner, keys = "", _kinds(model)
        for key, node in entries.items():
            inner = node.value.keys() if isinstance(node.value, dict) else ()
            if key in keys and node.value not in (None, *NULLS) and not keys.keys() & inner:
                strays.setdefault(owner, []).append(key)
            else:
                owner = key
        for owner, (first, *others) in strays.items():
            self.faults.append(
                WRONG_TYPE(
                    f"`{first}` is indented as if it were an entry's name",
                    entries[first].key_label(),
                    *(entries[key].key_label(text="and so is this") for key in others),
                    help=f"indent it further, under {f'`{owner}`' if owner else 'a name'}",
                )
            )
        return strays

    def _with_commas_rejoined(
        self, entries: dict[str, Node], keys: Collection[str]
    ) -> dict[str, Node]:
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

    def _unknown_key(self, key: str, entries: dict[str, Node], keys: Collection[str]) -> str:
        """Returns the key that was probably meant, or nothing."""
        meant = _SYNONYMS.get(key) if _SYNONYMS.get(key) in keys else None
        if not meant and len(self.faults) < _MOST_SUGGESTIONS:
            meant = nearest(key.partition(":")[0], keys)
        if meant and key.startswith(f"{meant}:"):
            remedy = "put a space after the colon"
        elif meant:
            remedy = f"did you mean `{meant}`?"
        else:
            remedy = f"check its indentation, or choose from: {', '.join(sorted(keys))}"
        self.faults.append(
            UNKNOWN_KEY(f"unknown key `{key}`", entries[key].key_label(), help=remedy)
        )
        return meant or ""

    def _missing(self, model: type[Section], node: Node, key: str) -> None:
        meaning = model.model_fields[key].description or ""
        remedy = f"add it: {meaning[:1].lower()}{meaning[1:].rstrip('.')}"
        message = f"`{key}` {'has no value' if node.child(key) else 'is missing'}"
        self.faults.append(MISSING_KEY(message, node.key_label(key), *_earlier(node), help=remedy))

    def _with_one_period(self, node: Node, given: Collection[str], unknown: set[str]) -> set[str]:
        fault = period_fault("period" in given, "rate" in given)
        if fault and fault.key:
            self.faults.append(fault.at(node.key_label("rate"), node.key_label("period")))
        elif fault and not unknown & {"period", "rate"}:
            self.faults.append(fault.at(node.key_label("period"), *_earlier(node)))
        if fault:
            return unknown | {"period", "rate"}
        return unknown - ({"period", "rate"} - set(given))

    def _not_a_map(self, node: Node, name: str) -> None:
        remedy = "write `key: value` lines, indented under it"
        if isinstance(node.value, list):
            remedy += ", with no `- ` before them"
        self._wrong_type(f"`{name}` must be a map", node, remedy)

    def _wrong_type(self, message: str, node: Node, remedy: str) -> None:
        self.faults.append(WRONG_TYPE(message, node.label(), help=remedy))


def _earlier(node: Node) -> list[Label]:
    return [Label(span, "nor is it here") for span in node.earlier]


@functools.cache
def _kinds(model: type[Section]) -> dict[str, Any]:
    return {name: field.rebuild_annotation() for name, field in model.model_fields.items()}


@functools.cache
def _required(model: type[Section]) -> list[str]:
    return [name for name, field in model.model_fields.items() if field.is_required()]


_SHAPES: dict[int, tuple[object, tuple[Any, ...]]] = {}


def _shape(kind: Any) -> tuple[object, tuple[Any, ...]]:
    """Kept by identity, which the models keep alive: hashing an annotation is slow."""
    if id(kind) not in _SHAPES:
        origin, parts = get_origin(kind), get_args(kind)
        if origin in (Union, UnionType):
            _SHAPES[id(kind)] = _shape(next(part for part in parts if part is not NoneType))
        elif origin is Annotated:
            _SHAPES[id(kind)] = None, tuple(p.func for p in parts if isinstance(p, BeforeValidator))
        elif kind is bool:
            _SHAPES[id(kind)] = None, (SchemaValidator(bool_schema()).validate_python,)
        else:
            _SHAPES[id(kind)] = (origin, parts) if origin else (Section, (kind,))
    return _SHAPES[id(kind)]
