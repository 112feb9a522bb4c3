"""Quantities as people write them."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

from ringmaster.base.diagnostics import BadInput, Rule

NANOSECONDS = 10**9

MISSING_UNIT = Rule(
    "missing-unit",
    "A time, frequency or percentage has no unit.",
    "A bare 10 could be microseconds or milliseconds. Only 0 may be bare, or a size in bytes.",
    "add the unit",
    "enclaves:\n  a: {period: 10}",
)
UNKNOWN_UNIT = Rule(
    "unknown-unit",
    "A quantity has a unit that is unknown or has two meanings.",
    "Times take ns, us, µs, ms or s. Sizes take B, KiB, MiB or GiB. Rates take Hz, kHz or MHz.",
    "use one of those units",
    "enclaves:\n  a: {memory: 1MB}",
)
BAD_NUMBER = Rule(
    "bad-number",
    "A number is malformed, or is not a whole number of nanoseconds or bytes.",
    "A comma could be a decimal mark or could part thousands, so neither is guessed.",
    "write digits, with a point for decimals",
    "enclaves:\n  a:\n    budget: 0,5ms",
)

_MU_SECONDS = "\N{GREEK SMALL LETTER MU}s"
_DECIMAL = r"[0-9]{1,20}(?:\.[0-9]{1,20})?|\.[0-9]{1,20}"
_HEX = r"0[xX][0-9a-fA-F]{1,16}"
_DECIMAL_QUANTITY = re.compile(rf"({_DECIMAL}) *([^\W\d]*|%)")
_HEX_QUANTITY = re.compile(rf"({_HEX})(?: +|(?![0-9a-fA-F]))(\w*)")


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
    def _form(self) -> str:
        names = [unit for unit in self.units if unit and unit != _MU_SECONDS]
        units = f"one of {', '.join(names)}" if names[1:] else "its unit"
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
            raise BadInput(BAD_NUMBER, f"`{text}` has a comma in its number", remedy)
        else:
            raise BadInput(BAD_NUMBER, f"`{text}` is not {self.noun}", self._form)
        unit = match[2]
        if unit in self.units:
            return Fraction(digits * self.units[unit], 10**places)
        if not unit and not digits:
            return Fraction(0)
        if not unit:
            raise BadInput(MISSING_UNIT, f"`{text}` has no unit", self._form)
        if (binary := f"{unit[0].upper()}iB") in self.units and unit[1:] in ("", "b", "B"):
            message = f"`{unit}` could mean a power of 1000 or of 1024"
            raise BadInput(UNKNOWN_UNIT, message, f"write `{match[1]}{binary}`")
        remedy = self._form
        if close := [each for each in self.units if each.lower() == unit.lower()]:
            remedy = f"case matters: did you mean `{match[1]}{close[0]}`?"
        elif self is DURATION and unit in FREQUENCY.units:
            remedy += "; for a frequency, write `rate` in place of `period`"
        raise BadInput(UNKNOWN_UNIT, f"`{unit}` is not a unit for {self.noun}", remedy)

    def parse_whole(self, text: str) -> int:
        value = self.parse(text)
        if value.denominator != 1:
            smallest = next(iter(self.units))
            remedy = f"round it, to `{self.show_rounded(int(value) + 1, up=True)}` for example"
            if self is SIZE:
                remedy = f"round it to whole pages: `{-(-value // 4096) * 4}KiB`"
            raise BadInput(BAD_NUMBER, f"`{text}` is not a whole number of {smallest}", remedy)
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


DURATION = Dimension(
    "a duration",
    "2.5ms",
    {"ns": 1, "us": 10**3, "\N{MICRO SIGN}s": 10**3, _MU_SECONDS: 10**3, "ms": 10**6, "s": 10**9},
)
SIZE = Dimension(
    "a size",
    "256KiB",
    {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "": 1},
    hexadecimal=True,
)
FREQUENCY = Dimension("a frequency", "100Hz", {"Hz": 1, "kHz": 10**3, "MHz": 10**6})
PERCENTAGE = Dimension("a percentage", "5%", {"%": 1})


# A bound is rounded so that it never flatters the system.
at_most = partial(DURATION.show_rounded, up=True)
at_least = partial(DURATION.show_rounded, up=False)


def divide_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def _ungrouped(text: str) -> str:
    """As in `0x0900_0000`."""
    return re.sub(r"(?<=[0-9a-fA-F])_(?=[0-9a-fA-F])", "", text)


def parse_integer(text: str) -> int:
    """Leading zeros don't mean octal."""
    typed = _ungrouped(text)
    if re.fullmatch(_HEX, typed):
        return int(typed, 16)
    if re.fullmatch(r"[-+]?[0-9]{1,20}", typed):
        return int(typed)
    raise BadInput(BAD_NUMBER, f"`{text}` is not a whole number", "write digits, as in `1`")
