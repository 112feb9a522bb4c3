"""What a feature gives the checks, the plan and the report, besides its part in the analysis."""

from collections.abc import Iterable
from types import ModuleType
from typing import ClassVar, NamedTuple

from ringmaster.analysis.core import Analysis, Extension
from ringmaster.base.units import at_most
from ringmaster.plan.system import FeaturePlan


class Figures(NamedTuple):
    """A section of the JSON of `check`, which is also a table in its text."""

    section: str
    heading: str
    rows: dict[str, dict[str, object]]
    kind: str | None = None
    """What `diff` calls each row, if it compares them."""


class Row(NamedTuple):
    name: str
    words: tuple[str, ...] = ()
    figures: tuple[str, ...] = ()
    is_late: bool = False


class Table(NamedTuple):
    """One of the report's. Backticks mark names."""

    id: str
    lead: str
    headings: tuple[str, ...]
    rows: list[Row]


class Link(NamedTuple):
    """Something between enclaves, in the report's diagram."""

    kind: str
    name: str
    caption: str
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    devices: tuple[str, ...] = ()
    has_linux: bool = False


class Feature(Extension):
    """Its folder has `tables.c.j2`, whose macros add to the kernel's configuration."""

    name: ClassVar[str]
    title: ClassVar[str]
    kernel_source: ClassVar[str | None] = None
    """Its file in secure-os/features/, which is compiled only if the feature is declared."""
    checks: ClassVar[tuple[ModuleType, ...]] = ()
    uses_names: ClassVar[bool] = False

    def is_declared(self, analysis: Analysis) -> bool:
        raise NotImplementedError

    def tables(self, analysis: Analysis) -> object:
        """Frozen data, for its template."""
        raise NotImplementedError

    def bounds_hold(self, analysis: Analysis) -> bool | None:
        """Those that rest on response times, or None if the system has no such bounds."""
        return None

    def secret_files(self, analysis: Analysis) -> Iterable[str]:
        """Those in RINGMASTER_SECRETS that its template includes."""
        return ()

    def manifest_fields(self, analysis: Analysis) -> dict[str, object]:
        return {}

    def figures(self, analysis: Analysis) -> Iterable[Figures]:
        return ()

    def links(self, analysis: Analysis) -> Iterable[Link]:
        return ()

    def report(self, analysis: Analysis) -> Iterable[Table]:
        return ()

    def plan(self, analysis: Analysis) -> FeaturePlan:
        return FeaturePlan(
            self.name,
            self.kernel_source,
            self.is_declared(analysis),
            self.tables(analysis),
            tuple(self.secret_files(analysis)),
            self.manifest_fields(analysis),
        )


def shown_bound(time: int | None) -> str:
    return "no bound" if time is None else at_most(time)


def joined(names: Iterable[object]) -> str:
    return ", ".join(map(str, dict.fromkeys(names)))
