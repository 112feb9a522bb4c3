"""A tree of text to a model, with every mismatch explained at its place."""

from collections.abc import Iterator
from typing import TypeVar, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ringmaster.diagnostics import Diagnostic, nearest, suggest
from ringmaster.errors import Rejected
from ringmaster.load.node import Key, Node
from ringmaster.model.fields import Section
from ringmaster.model.units import BadValue

Model = TypeVar("Model", bound=Section)

_EXPECTED = {
    "tuple_type": ("a list", "write it as `[first, second]`"),
    "dict_type": ("a map", "write `key: value` lines, indented under it"),
    "model_type": ("a map", "write `key: value` lines, indented under it"),
    "bool_parsing": ("true or false", "write `true` or `false`"),
    "bool_type": ("true or false", "write `true` or `false`"),
}


def validate(model: type[Model], tree: Node) -> Model:
    try:
        return model.model_validate(tree.plain())
    except ValidationError as failure:
        found = list(_explain_all(model, tree, failure.errors()))
    # What looks wrong in a newer format may be right.
    raise Rejected([each for each in found if each.rule == "unknown-format"] or found)


def _explain_all(
    model: type[Section], tree: Node, errors: list[ErrorDetails]
) -> Iterator[Diagnostic]:
    misspelt = {
        (*error["loc"][:-1], nearest(str(error["loc"][-1]), _keys_at(model, error["loc"][:-1])))
        for error in errors
        if error["type"] == "extra_forbidden"
    }
    for error in errors:
        if not (error["type"] == "missing" and error["loc"] in misspelt):
            yield _explain(model, tree, error)


def _explain(model: type[Section], tree: Node, error: ErrorDetails) -> Diagnostic:
    path, kind = error["loc"], error["type"]
    name = next((key for key in reversed(path) if isinstance(key, str)), "this file")
    if isinstance(cause := error.get("ctx", {}).get("error"), BadValue):
        if name == "[key]":
            at = tree.key_label(*path[:-1])
        else:
            at = tree.key_label(*path, cause.key) if cause.key else tree.label(*path)
        return Diagnostic(cause.rule, str(cause), cause.remedy, at)
    if kind == "extra_forbidden":
        remedy = suggest(name, _keys_at(model, path[:-1]))
        return Diagnostic("unknown-key", f"unknown key `{name}`", remedy, tree.key_label(*path))
    if kind == "missing":
        meaning = _section_at(model, path[:-1]).model_fields[name].description or ""
        state = "has no value" if tree.find(*path[:-1]).child(name) else "is missing"
        remedy = f"add it: {meaning[:1].lower()}{meaning[1:].rstrip('.')}"
        return Diagnostic("missing-key", f"`{name}` {state}", remedy, tree.key_label(*path))
    if kind == "literal_error":
        choices = get_args(_section_at(model, path[:-1]).model_fields[name].annotation)
        remedy = suggest(str(error["input"]), choices)
        return Diagnostic("unknown-choice", f"`{name}` can't be this", remedy, tree.label(*path))
    if kind == "model_type" and path[-1:] == (name,) and name in _keys_at(model, path):
        message = f"`{name}` is indented as if it were an entry's name"
        return Diagnostic("wrong-type", message, "indent it further", tree.key_label(*path))
    expected, remedy = _EXPECTED.get(kind, ("something else", error["msg"]))
    return Diagnostic("wrong-type", f"`{name}` must be {expected}", remedy, tree.label(*path))


def _keys_at(model: type[Section], path: tuple[Key, ...]) -> list[str]:
    return list(_section_at(model, path).model_fields)


def _section_at(model: type[Section], path: tuple[Key, ...]) -> type[Section]:
    if not path:
        return model
    annotation = model.model_fields[str(path[0])].annotation
    section = next(
        each
        for each in (annotation, *get_args(annotation))
        if get_origin(each) is None and isinstance(each, type) and issubclass(each, Section)
    )
    return _section_at(section, path[2:] if get_origin(annotation) in (dict, tuple) else path[1:])
