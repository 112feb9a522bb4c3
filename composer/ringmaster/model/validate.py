"""A tree of text to a model, with every mismatch explained at its place.

Each value is judged alone. One that has an error becomes unknown in the model, so the rules can
still judge all that doesn't depend on it.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn, TypeVar

from ringmaster.base.diagnostics import BadInput, Diagnostic
from ringmaster.base.errors import Rejected
from ringmaster.base.text import suggest
from ringmaster.model import typo_hints
from ringmaster.model.fields import Scalar, Section
from ringmaster.model.rules import MISSING_KEY, TODO, UNDECIDED, UNKNOWN_CHOICE, UNKNOWN_FORMAT
from ringmaster.model.shapes import Choice, Flag, ListOf, MapOf, Shape, shapes_of
from ringmaster.model.unknown import Unknown, each_known, where_known
from ringmaster.syntax.node import Node
from ringmaster.syntax.rules import WRONG_TYPE

Model = TypeVar("Model", bound=Section)

_FILE = "this file"
_MOST_SUGGESTIONS = 500  # each takes as long as validating fifty values


def validate(model: type[Model], tree: Node) -> Model:
    validator = Validator()
    section = validator.section(model, tree)
    if validator.diagnostics:
        raise Rejected(only_format_errors(validator.diagnostics))
    return section


def only_format_errors(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """If there are any. What looks wrong in a newer format may be right."""
    return [each for each in diagnostics if each.rule == UNKNOWN_FORMAT.name] or diagnostics


class Validator:
    def __init__(self, is_complete: bool = True, unneeded: Collection[str] = ()) -> None:
        """`unneeded` are required keys that may be left out all the same."""
        self.diagnostics: list[Diagnostic] = []
        self.is_complete, self._unneeded = is_complete, unneeded
        self._allows_todo = False

    def section(
        self, model: type[Model], node: Node, name: str = _FILE, strays: Collection[str] = ()
    ) -> Model:
        """`strays` are keys that were meant for it, and have been reported where they stand."""
        shapes = shapes_of(model)
        self._allows_todo |= model.allows_todo
        if not isinstance(node.value, dict):
            if not self._reports_undecided(node, name) and not strays:
                self.diagnostics.append(_not_a_map(node, name))
            return model.all_unknown()
        if not node.value and name == _FILE and self.is_complete:
            remedy = f"it needs {', '.join(model.required_keys(()))}"
            self.diagnostics.append(MISSING_KEY("this file has no keys", node.label(), help=remedy))
            return model.all_unknown()
        entries = typo_hints.with_commas_rejoined(node.value, shapes)
        given = {
            k: n for k, n in entries.items() if k in shapes and not model.is_absent(k, n.value)
        }
        excused = set(strays)
        for key, child in entries.items():
            if key not in shapes and not model.is_absent(key, child.value):
                guess = len(self.diagnostics) < _MOST_SUGGESTIONS
                problem, meant = typo_hints.unknown_key(key, child, shapes, guess)
                self.diagnostics.append(problem)
                excused.add(meant)
        if "include" in excused:
            self.is_complete = False
        if not self.is_complete:
            excused.update(shapes)
        excused -= given.keys()
        for key, problem in model.refused_keys(node, given).items():
            self.diagnostics.append(problem)
            del given[key]

        values: dict[str, Any] = {}
        for key, child in given.items():
            with where_known:
                values[key] = self.value(shapes[key], child, key, shapes)
        missing = [k for k in model.required_keys(given.keys() | excused) if k not in given]
        for key in missing:
            if key not in excused and key not in self._unneeded:
                self._missing(model, node, key)
        unknown = excused | set(missing) | (given.keys() - values.keys())
        self.diagnostics += model.check_together(node, given, unknown, self.is_complete)
        return model.partly_known(values, unknown)

    def value(self, shape: Shape, node: Node, name: str, siblings: Collection[str] = ()) -> Any:
        """Raises Unknown once it has reported an error that leaves nothing of the value."""
        if self._reports_undecided(node, name):
            raise Unknown(name)
        match shape:
            case Scalar(parse):
                return self._scalar(parse, node) if parse else node.value
            case Flag():
                return self._flag(node, name)
            case Choice(words):
                return self._choice(words, node, name)
            case ListOf(item):
                return self._list(item, node, name)
            case MapOf(key, type() as model):
                return self._named_sections(key, model, node, name, siblings)
            case MapOf(key, item):
                return self._map(key, item, node, name)
        assert isinstance(shape, type)
        return self.section(shape, node, name)

    def _reports_undecided(self, node: Node, name: str) -> bool:
        if is_undecided := self._allows_todo and node.value == TODO:
            self.diagnostics.append(UNDECIDED(f"`{name}` has yet to be decided", node.label()))
        return is_undecided

    def _refuse(self, problem: Diagnostic) -> NoReturn:
        self.diagnostics.append(problem)
        raise Unknown(problem.rule)

    def _scalar(self, parse: Callable[[str], object], node: Node) -> Any:
        if isinstance(node.value, (list, dict)):
            message = "a single value belongs here, not a list or a map"
            remedy = "give one value, in quotes if it has brackets or `: `"
            self._refuse(WRONG_TYPE(message, node.label(), help=remedy))
        try:
            return parse(node.value or "")
        except BadInput as problem:
            self._refuse(problem.at(node.label()))

    def _flag(self, node: Node, name: str) -> bool:
        if (truth := Flag.parse(node.value)) is None:
            remedy = "write `true` or `false`"
            self._refuse(WRONG_TYPE(f"`{name}` must be true or false", node.label(), help=remedy))
        return truth

    def _choice(self, choices: Sequence[str], node: Node, name: str) -> str:
        if (word := node.value if isinstance(node.value, str) else "") not in choices:
            message = f"`{name}` takes {' or '.join(f'`{each}`' for each in choices)}"
            self._refuse(UNKNOWN_CHOICE(message, node.label(), help=suggest(word, choices)))
        return word

    def _list(self, shape: Shape, node: Node, name: str) -> tuple[Any, ...]:
        if not isinstance(node.value, list):
            remedy = "write it as `[first, second]`, or start each entry with `- `"
            self._refuse(WRONG_TYPE(f"`{name}` must be a list", node.label(), help=remedy))
        is_map = isinstance(shape, type) and not shape.may_have_one_key
        if is_map and (hint := typo_hints.dash_before_each_key(node.value)):
            self._refuse(hint)
        items = list(each_known(node.value, lambda item: [self.value(shape, item, name)]))
        if len(items) < len(node.value):
            raise Unknown(name)
        return tuple(items)

    def _map(self, key_shape: Shape, shape: Shape, node: Node, name: str) -> dict[str, Any]:
        entries, values = self._entries(node, name), {}
        for key, child in entries.items():
            self._name(key_shape, key, child)
            with where_known:
                values[key] = self.value(shape, child, key)
        if len(values) < len(entries):
            raise Unknown(name)
        return values

    def _named_sections(
        self, key_shape: Shape, model: type[Section], node: Node, name: str, outer: Collection[str]
    ) -> dict[str, Section]:
        entries, keys = self._entries(node, name), shapes_of(model)
        strays = typo_hints.keys_among_names(entries, keys)
        self.diagnostics += typo_hints.indented_too_little(entries, strays)
        misplaced = {key for group in strays.values() for key in group}
        sections = {}
        for key, child in entries.items():
            if hint := typo_hints.indented_too_much(key, child, keys, outer):
                self.diagnostics.append(hint)
            elif key not in misplaced:
                self._name(key_shape, key, child)
                before = len(self.diagnostics)
                sections[key] = self.section(model, child, key, strays.get(key, ()))
                own = self.diagnostics[before:]
                guess = own and before < _MOST_SUGGESTIONS
                if guess and (hint := typo_hints.misspelt_override(key, entries, own)):
                    self.diagnostics[before:] = [hint, *(f for f in own if f.rule != hint.rule)]
        return sections

    def _entries(self, node: Node, name: str) -> dict[str, Node]:
        if not isinstance(node.value, dict):
            self._refuse(_not_a_map(node, name))
        return node.value

    def _name(self, shape: Shape, key: str, node: Node) -> None:
        with where_known:
            self.value(shape, Node(key, node.key_span or node.span), key)

    def _missing(self, model: type[Section], node: Node, key: str) -> None:
        meaning = model.model_fields[key].description or ""
        remedy = f"add it: {meaning[:1].lower()}{meaning[1:].rstrip('.')}"
        message = f"`{key}` {'has no value' if node.child(key) else 'is missing'}"
        places = node.key_label(key), *node.earlier_labels()
        self.diagnostics.append(MISSING_KEY(message, *places, help=remedy))


def _not_a_map(node: Node, name: str) -> Diagnostic:
    remedy = "write `key: value` lines, indented under it"
    if isinstance(node.value, list):
        remedy += ", with no `- ` before them"
    elif meant := typo_hints.meant_for_a_word(name):
        remedy = f"did you mean `{meant}`? Otherwise, {remedy}"
    return WRONG_TYPE(f"`{name}` must be a map", node.label(), help=remedy)
