"""A tree of text to a model, with every mismatch explained at its place.

Each value is judged alone. One that is at fault becomes unknown in the model, so the rules can
still judge all that doesn't depend on it. A model's own `model_validate` gives all or nothing.
"""

import functools
from collections.abc import Callable, Collection, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BeforeValidator
from pydantic_core import SchemaValidator, ValidationError
from pydantic_core.core_schema import bool_schema

from ringmaster.diagnostics import Diagnostic, Label, suggest
from ringmaster.errors import Rejected
from ringmaster.load.faults import WRONG_TYPE
from ringmaster.load.node import Node
from ringmaster.model import slips
from ringmaster.model.board import Board
from ringmaster.model.buses import Step
from ringmaster.model.faults import MISSING_KEY, TODO, UNDECIDED, UNKNOWN_CHOICE, UNKNOWN_FORMAT
from ringmaster.model.fields import Section, Unknown, where_known
from ringmaster.model.periodic import Recurring, period_fault
from ringmaster.model.system import (
    NOT_FOR_A_CHILD,
    Enclave,
    child_fault,
    two_programs_fault,
)
from ringmaster.model.units import BadValue

Model = TypeVar("Model", bound=Section)

_FILE = "this file"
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
        self.is_complete, self._unneeded = is_complete, unneeded
        self._is_board = False

    def section(
        self, model: type[Model], node: Node, name: str = _FILE, strays: Collection[str] = ()
    ) -> Model:
        """`strays` are keys that were meant for it, and have been reported where they stand."""
        kinds = _kinds(model)
        self._is_board |= model is Board
        if not isinstance(node.value, dict):
            if not self._reports_undecided(node, name) and not strays:
                self._not_a_map(node, name)
            return model.partly_known({}, kinds)
        if not node.value and name == _FILE and self.is_complete:
            remedy = f"it needs {', '.join(model.required_keys(()))}"
            self.faults.append(MISSING_KEY("this file has no keys", node.label(), help=remedy))
            return model.partly_known({}, kinds)
        entries = slips.with_commas_rejoined(node.value, kinds)
        given = {k: n for k, n in entries.items() if k in kinds and not model.is_absent(k, n.value)}
        excused = set(strays)
        for key, child in entries.items():
            if key not in kinds and not model.is_absent(key, child.value):
                guess = len(self.faults) < _MOST_SUGGESTIONS
                fault, meant = slips.unknown_key(key, child, kinds, guess)
                self.faults.append(fault)
                excused.add(meant)
        if "include" in excused:
            self.is_complete = False
        if not self.is_complete:
            excused.update(kinds)
        excused -= given.keys()
        if model is Enclave and "parent" in given:
            for key in [key for key in given if key in NOT_FOR_A_CHILD]:
                self.faults.append(
                    child_fault(key).at(node.key_label(key), node.key_label("parent"))
                )
                del given[key]

        values: dict[str, Any] = {}
        for key, child in given.items():
            with where_known:
                values[key] = self.value(kinds[key], child, key, kinds)
        missing = [k for k in model.required_keys(given.keys() | excused) if k not in given]
        for key in missing:
            if key not in excused and key not in self._unneeded:
                self._missing(model, node, key)
        unknown = excused | set(missing) | (given.keys() - values.keys())
        if model is Enclave and "source" in given and "binary" in given:
            places = node.key_label("binary"), node.key_label("source")
            self.faults.append(two_programs_fault().at(*places))
            unknown |= {"source", "binary"}
        if model is Enclave and _may_be_a_child(given.keys(), unknown):
            # The parent may be in the file that couldn't be read.
            if "parent" in unknown or not self.is_complete:
                unknown |= {"parent", *(NOT_FOR_A_CHILD.keys() - given.keys())}
        elif issubclass(model, Recurring):
            unknown.discard("parent")
            unknown = self._with_one_period(node, given.keys(), unknown)
        return model.partly_known(values, unknown)

    def value(self, kind: Any, node: Node, name: str, siblings: Collection[str] = ()) -> Any:
        """Raises Unknown once it has reported a fault that leaves nothing of the value."""
        if self._reports_undecided(node, name):
            raise Unknown(name)
        shape, parts = _shape(kind)
        if shape is Section:
            return self.section(parts[0], node, name)
        if shape is dict and _shape(parts[1])[0] is Section:
            return self._named_sections(parts[0], parts[1], node, name, siblings)
        if shape is dict:
            return self._map(parts[0], parts[1], node, name)
        if shape is tuple:
            return self._list(parts[0], node, name)
        if shape is Literal:
            return self._choice(parts, node, name)
        return self._scalar(parts[0], node, name)

    def _reports_undecided(self, node: Node, name: str) -> bool:
        if is_undecided := self._is_board and node.value == TODO:
            self.faults.append(UNDECIDED(f"`{name}` has yet to be decided", node.label()))
        return is_undecided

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
        # A step may well have one key.
        is_map = _shape(kind)[0] is Section and kind is not Step
        if is_map and (slip := slips.dash_before_each_key(node.value)):
            self.faults.append(slip)
            raise Unknown(name)
        items = []
        for item in node.value:
            with where_known:
                items.append(self.value(kind, item, name))
        if len(items) < len(node.value):
            raise Unknown(name)
        return tuple(items)

    def _map(self, key_kind: Any, kind: Any, node: Node, name: str) -> dict[str, Any]:
        entries, values = self._entries(node, name), {}
        for key, child in entries.items():
            self._name(key_kind, key, child)
            with where_known:
                values[key] = self.value(kind, child, key)
        if len(values) < len(entries):
            raise Unknown(name)
        return values

    def _named_sections(
        self, key_kind: Any, model: type[Section], node: Node, name: str, outer: Collection[str]
    ) -> dict[str, Section]:
        entries, keys = self._entries(node, name), _kinds(model)
        strays = slips.keys_among_names(entries, keys)
        self.faults += slips.indented_too_little(entries, strays)
        misplaced = {key for group in strays.values() for key in group}
        sections = {}
        for key, child in entries.items():
            if slip := slips.indented_too_much(key, child, keys, outer):
                self.faults.append(slip)
            elif key not in misplaced:
                self._name(key_kind, key, child)
                before = len(self.faults)
                sections[key] = self.section(model, child, key, strays.get(key, ()))
                own = self.faults[before:]
                guess = own and before < _MOST_SUGGESTIONS
                if guess and (slip := slips.misspelt_override(key, entries, own)):
                    self.faults[before:] = [slip, *(f for f in own if f.rule != slip.rule)]
        return sections

    def _entries(self, node: Node, name: str) -> dict[str, Node]:
        if not isinstance(node.value, dict):
            self._not_a_map(node, name)
            raise Unknown(name)
        return node.value

    def _name(self, kind: Any, key: str, node: Node) -> None:
        with where_known:
            self.value(kind, Node(key, node.key_span or node.span), key)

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


def _may_be_a_child(given: Collection[str], unknown: Collection[str]) -> bool:
    has_period = "period" in given or "rate" in given
    return "parent" in given or ("parent" in unknown and not has_period)


def _earlier(node: Node) -> list[Label]:
    return [Label(span, "nor is it here") for span in node.earlier]


@functools.cache
def _kinds(model: type[Section]) -> dict[str, Any]:
    return {name: field.rebuild_annotation() for name, field in model.model_fields.items()}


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
