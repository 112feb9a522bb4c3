"""Quantities as people write them."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from ringmaster.diagnostics import Diagnostic, Label, shortened
from ringmaster.model.faults import BAD_NUMBER, MISSING_UNIT, UNKNOWN_UNIT

NANOSECONDS = 10**9

_DECIMAL = r"[0-9]{1,20}(?:\.[0-9]{1,20})?|\.[0-9]{1,20}"
_HEX = r"0[xX][0-9a-fA-F]{1,16}"
_DECIMAL_QUANTITY = re.compile(rf"({_DECIMAL}) *([^\W\d]*|%)")
_HEX_QUANTITY = re.compile(rf"({_HEX})(?: +|(?![0-9a-fA-F]))(\w*)")


class BadValue(ValueError):
    """`key` names the key at fault, when a whole map was being judged."""

    def __init__(self, rule: str, message: str, remedy: str, key: str | None = None) -> None:
        super().__init__(message)
        self.rule, self.remedy, self.key = rule, remedy, key

    def at(self, place: Label, *also: Label) -> Diagnostic:
        return Diagnostic(self.rule, shortened(str(self)), self.remedy, place, also)


@dataclass(frozen=True)
class Dimension:
    noun: str
    example: str
    units: dict[str, int]
    hexadecimal: bool = False

    @property
    def pattern(self) -> str:
        """What an editor should accept."""
        number = f"{_HEX}|{_DECIMAL}" if self.hexadecimal else _DECIMAL
        return f"^(?:{number}) *(?:{'|'.join(self.units)})$"

    @cached_property
    def _scales(self) -> dict[str, int]:
        return {unicodedata.normalize("NFKC", unit): scale for unit, scale in self.units.items()}

    @cached_property
    def _form(self) -> str:
        units = f"one of {self._unit_names()}" if len(self.units) > 1 else "its unit"
        return f"write a number and {units}, as in `{self.example}`"

    def parse(self, text: str) -> Fraction:
        # NFKC joins the two micro signs, and turns no-break spaces into spaces.
        typed = _ungrouped(unicodedata.normalize("NFKC", text).strip())
        if self.hexadecimal and (match := _HEX_QUANTITY.fullmatch(typed)):
            digits, places = int(match[1], 16), 0
        elif match := _DECIMAL_QUANTITY.fullmatch(typed):
            whole, _, decimals = match[1].partition(".")
            digits, places = int(whole + decimals), len(decimals)
        elif re.match(r"[0-9]+,[0-9]", typed):
            remedy = f"use a point for decimals and nothing between thousands: `{self.example}`"
            raise BadValue(BAD_NUMBER.name, f"`{text}` has a comma in its number", remedy)
        else:
            raise BadValue(BAD_NUMBER.name, f"`{text}` is not {self.noun}", self._form)
        unit = match[2]
        if unit in self._scales:
            return Fraction(digits * self._scales[unit], 10**places)
        if not unit:
            raise BadValue(MISSING_UNIT.name, f"`{text}` has no unit", self._form)
        if (binary := f"{unit[0].upper()}iB") in self.units and unit[1:] in ("", "b", "B"):
            message = f"`{unit}` could mean a power of 1000 or of 1024"
            raise BadValue(UNKNOWN_UNIT.name, message, f"write `{match[1]}{binary}`")
        remedy = self._form
        if close := [each for each in self.units if each.lower() == unit.lower()]:
            remedy = f"case matters: did you mean `{match[1]}{close[0]}`?"
        elif self is DURATION and unit in FREQUENCY.units:
            remedy += "; for a frequency, write `rate` in place of `period`"
        raise BadValue(UNKNOWN_UNIT.name, f"`{unit}` is not a unit for {self.noun}", remedy)

    def parse_whole(self, text: str) -> int:
        value = self.parse(text)
        if value.denominator != 1:
            smallest = next(iter(self.units))
            remedy = f"round it, to `{self.show_rounded(int(value) + 1, up=True)}` for example"
            if self is SIZE:
                remedy = f"round it to whole pages: `{-(-value // 4096) * 4}KiB`"
            raise BadValue(BAD_NUMBER.name, f"`{text}` is not a whole number of {smallest}", remedy)
        return int(value)

    def show(self, value: int) -> str:
        """In the largest unit that needs at most three decimals, so that nothing is rounded."""
        for unit, scale in sorted(self.units.items(), key=lambda item: -item[1]):
            if unit and value >= scale and value * 1000 % scale == 0:
                whole, thousandths = divmod(value * 1000 // scale, 1000)
                return f"{whole}.{thousandths:03}".rstrip("0").rstrip(".") + unit
        return f"{value}{next(iter(self.units))}"

    def rounded(self, value: int, up: bool) -> int:
        """To three decimals of the largest unit that it fills."""
        step = max([1, *(scale // 1000 for scale in self.units.values() if scale <= value)])
        return value + -value % step if up else value - value % step

    def show_rounded(self, value: int, up: bool) -> str:
        return self.show(self.rounded(value, up))

    def _unit_names(self) -> str:
        return ", ".join(
            unit for unit in self.units if unit and unit != "\N{GREEK SMALL LETTER MU}s"
        )


DURATION = Dimension(
    "a duration",
    "2.5ms",
    {
        "ns": 1,
        "us": 10**3,
        "\N{MICRO SIGN}s": 10**3,
        "\N{GREEK SMALL LETTER MU}s": 10**3,
        "ms": 10**6,
        "s": NANOSECONDS,
    },
)
SIZE = Dimension(
    "a size",
    "256KiB",
    {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "": 1},
    hexadecimal=True,
)
FREQUENCY = Dimension("a frequency", "100Hz", {"Hz": 1, "kHz": 10**3, "MHz": 10**6})
PERCENTAGE = Dimension("a percentage", "5%", {"%": 1})


def _ungrouped(text: str) -> str:
    """As in `0x0900_0000`."""
    return re.sub(r"(?<=[0-9a-fA-F])_(?=[0-9a-fA-F])", "", text) if "_" in text else text


def parse_integer(text: str) -> int:
    """Leading zeros don't mean octal."""
    typed = _ungrouped(text)
    if re.fullmatch(_HEX, typed):
        return int(typed, 16)
    if re.fullmatch(r"[-+]?[0-9]{1,20}", typed):
        return int(typed)
    raise BadValue(BAD_NUMBER.name, f"`{text}` is not a whole number", "write digits, as in `1`")
