"""The kinds of value that descriptions and boards are made of, each with its JSON Schema."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field

from ringmaster.base.diagnostics import BadInput, Diagnostic
from ringmaster.base.units import (
    DURATION,
    FREQUENCY,
    NANOSECONDS,
    PERCENTAGE,
    SIZE,
    Dimension,
    parse_integer,
)
from ringmaster.model.rules import BAD_NAME, BAD_TEXT, OUT_OF_RANGE, UNKNOWN_CHOICE, UNKNOWN_FORMAT
from ringmaster.model.unknown import Unknown
from ringmaster.syntax.node import NULLS, Node

FORMAT = 1
LONGEST_DURATION = 86_400 * NANOSECONDS
ADDRESS_LIMIT = 1 << 40
AUTO = 0  # a budget that `check` has yet to find

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,47}"

# YAML tools read `1.10` or `no` as a number or a truth value. We keep the text.
_ANY_SCALAR = {"type": ["string", "number", "boolean"]}


class Section(BaseModel):
    """A map with fixed keys. pydantic declares it, and `Validator` fills it."""

    allows_todo: ClassVar[bool] = False
    may_have_one_key: ClassVar[bool] = False
    """If not, a list of one-key maps is taken for one map with a dash before each key."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def is_absent(cls, key: str, value: object) -> bool:
        """No optional key takes free text, so `null` can have its usual meaning there."""
        field = cls.__pydantic_fields__.get(key)
        return bool(field and (value is None or (value in NULLS and not field.is_required())))

    @classmethod
    def required_keys(cls, given: Collection[str]) -> list[str]:
        defaults = vars(cls._defaults())
        return [name for name in cls.model_fields if name not in defaults]

    @classmethod
    def refused_keys(cls, node: Node, given: Collection[str]) -> dict[str, Diagnostic]:
        """Those that another key forbids. Their values are not read."""
        return {}

    @classmethod
    def check_together(
        cls, node: Node, given: Collection[str], unknown: set[str], is_complete: bool
    ) -> Iterator[Diagnostic]:
        """The errors that take more than one key to see. It updates `unknown`."""
        yield from ()

    @classmethod
    def all_unknown(cls) -> Self:
        return cls.partly_known({}, cls.model_fields)

    @classmethod
    def partly_known(cls, values: dict[str, Any], unknown: Collection[str]) -> Self:
        """From values that are already valid. Reading one of the others raises Unknown."""
        return cls._defaults().changed(unknown, **values)

    @classmethod
    @cache
    def _defaults(cls) -> Self:
        """Sections are frozen, so they share these values. pydantic would copy them for each."""
        return cls.model_construct()

    def if_known(self, key: str) -> Any:
        """None for an unknown value, and for a key that this kind of section lacks."""
        return self.__dict__.get(key)

    def changed(self, unknown: Collection[str] = (), **values: object) -> Self:
        section = self.model_copy(update=values)
        for key in unknown:
            section.__dict__.pop(key, None)
        return section

    if not TYPE_CHECKING:  # where it would make every name a valid attribute

        def __getattr__(self, name: str) -> object:
            if name in self.__pydantic_fields__:
                raise Unknown(name)
            return super().__getattr__(name)


def required(description: str) -> Any:
    return Field(description=description)


def optional(default: object, description: str) -> Any:
    return Field(default, description=description)


@dataclass(frozen=True, eq=False)
class Scalar:
    """In an annotation, it says how a single value is read, and what an editor accepts."""

    parse: Callable[[str], object] | None
    """None takes any value as it is."""
    schema: dict[str, Any]
    is_host_path: bool = False

    @property
    def is_number(self) -> bool:
        return not {"minimum", "anyOf", "const"}.isdisjoint(self.schema)

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, Any]:
        return dict(self.schema)


def _within(value: int, text: str, low: int, high: int, show: Callable[[int], str]) -> int:
    if not low <= value <= high:
        remedy = f"use a value from {show(low)} to {show(high)}"
        raise BadInput(OUT_OF_RANGE, f"`{text}` is out of range", remedy)
    return value


def integer(low: int, high: int) -> Scalar:
    return Scalar(
        lambda text: _within(parse_integer(text), text, low, high, str),
        {"type": "integer", "minimum": low, "maximum": high},
    )


def integer_or(word: str, low: int, high: int, meaning: int | None = None) -> Scalar:
    def parse(text: str) -> int | str:
        if text == word:
            return text if meaning is None else meaning
        try:
            return _within(parse_integer(text), text, low, high, str)
        except BadInput as problem:
            raise BadInput(problem.rule, str(problem), f"{problem.remedy}, or `{word}`") from None

    return Scalar(parse, {"anyOf": [integer(low, high).schema, {"const": word}]})


def quantity(dimension: Dimension, low: int, high: int) -> Scalar:
    schema = _quantity_schema(dimension)
    if low == 0 and "" not in dimension.units:
        schema |= {"type": ["string", "integer"], "maximum": 0}
    return Scalar(
        lambda text: _within(dimension.parse_whole(text), text, low, high, dimension.show), schema
    )


def _quantity_schema(dimension: Dimension) -> dict[str, Any]:
    types = ["string", "integer"] if "" in dimension.units else "string"
    return {"type": types, "pattern": dimension.pattern, "examples": [dimension.example]}


def matching(pattern: str, allowed: str, is_host_path: bool = False) -> Scalar:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise BadInput(BAD_NAME, f"`{text}` can't be used here", f"use {allowed}")
        return text

    return Scalar(parse, {**_ANY_SCALAR, "pattern": f"^{pattern}$"}, is_host_path)


def host_path(what: str) -> Scalar:
    return matching(r"[^\x00]+", what, is_host_path=True)


def _text(text: str) -> str:
    if "\0" in text:
        raise BadInput(BAD_TEXT, "text can't hold a NUL character", "remove it")
    return text


def _period_of_rate(text: str) -> int:
    if not (rate := FREQUENCY.parse(text)) or not 1 <= NANOSECONDS // rate <= LONGEST_DURATION:
        raise BadInput(OUT_OF_RANGE, f"`{text}` is out of range", "give a period of 1ns to a day")
    return NANOSECONDS // rate


def _budget(text: str) -> int:
    if text == "auto":
        return AUTO
    if text.lower().startswith("auto"):
        raise BadInput(UNKNOWN_CHOICE, f"`{text}` is not a time", "did you mean `auto`?")
    return _within(DURATION.parse_whole(text), text, 1, LONGEST_DURATION, DURATION.show)


def _format(text: str) -> int:
    if (version := parse_integer(text)) != FORMAT:
        remedy = "upgrade Ringmaster" if version > FORMAT else f"write `format: {FORMAT}`"
        raise BadInput(UNKNOWN_FORMAT, f"this Ringmaster reads format {FORMAT}, not {text}", remedy)
    return version


Format = Annotated[int, Scalar(_format, {"const": FORMAT})]
Text = Annotated[str, Scalar(_text, _ANY_SCALAR)]
Name = Annotated[
    str, matching(NAME_PATTERN, "up to 48 ASCII letters, digits and `_.:-`, with no symbol first")
]
# These reach make, the shell and BitBake.
Word = Annotated[str, matching(r"[A-Za-z0-9_][A-Za-z0-9_.-]*", "letters, digits and `_.-`")]
Duration = Annotated[int, quantity(DURATION, 1, LONGEST_DURATION)]
_TIME_OR_AUTO = _quantity_schema(DURATION) | {"pattern": f"^auto$|{DURATION.pattern}"}
Budget = Annotated[int, Scalar(_budget, _TIME_OR_AUTO)]
Cost = Annotated[int, quantity(DURATION, 0, LONGEST_DURATION)]
Size = Annotated[int, quantity(SIZE, 0, ADDRESS_LIMIT)]
Hertz = Annotated[int, quantity(FREQUENCY, 10**6, NANOSECONDS)]
Percentage = Annotated[int, quantity(PERCENTAGE, 0, 99)]
PeriodOfRate = Annotated[int, Scalar(_period_of_rate, _quantity_schema(FREQUENCY))]
