"""The report as one HTML file, with no script and nothing to fetch."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2
from markupsafe import Markup

from ringmaster.base.errors import UsageError
from ringmaster.base.output import replace_file
from ringmaster.base.resources import DATA
from ringmaster.base.text import counted, visible
from ringmaster.base.units import SIZE, at_least, at_most
from ringmaster.model.unknown import known, known_where
from ringmaster.tools.report import map_formats, ownership
from ringmaster.tools.report.charts import Bar, charts
from ringmaster.tools.report.diagram import links, rows_by_core
from ringmaster.tools.report.measurements import ReviewedDrill
from ringmaster.tools.report.memory_map import MemoryMap
from ringmaster.tools.report.permissions import alike, sandboxes, unproxied
from ringmaster.tools.report.profiled import ReviewedProfile
from ringmaster.tools.report.responses import bounds, responses
from ringmaster.tools.report.sections import sections
from ringmaster.tools.report.subject import Subject
from ringmaster.tools.report.trusted_code import trusted_code

_SIGNATURE = b"<!DOCTYPE html>\n<!-- Written by `ringmaster report`. -->\n"
_THINNEST_BAR = 0.0008
_MIB = SIZE.units["MiB"]


def render_page(
    subject: Subject, measured: ReviewedDrill | None, profiled: ReviewedProfile | None = None
) -> bytes:
    analysis, proxies = subject.analysis, sandboxes(subject)
    page = _environment().get_template("page.html.j2")
    profile = (
        {("profile", "What the programs use"): [profiled.table]}
        if profiled and profiled.table.rows
        else {}
    )
    html = page.render(
        subject=subject,
        version=version("ringmaster"),
        board=known(lambda: analysis.board.name),
        core_count=known(lambda: analysis.board.cores),
        policy=known(lambda: analysis.system.scheduler),
        linux_may=known(lambda: analysis.system.linux.may),
        diagram=rows_by_core(subject, proxies),
        links=links(subject),
        timelines=[(core, charts(core)) for core in subject.product.schedule],
        responses=list(responses(subject)),
        bounds=bounds(subject),
        memory=known(lambda: MemoryMap(subject)),
        devices=known(lambda: ownership.holdings(analysis)),
        controls=known(lambda: ownership.controls(analysis)),
        isolation=known(lambda: analysis.board.isolation),
        interrupts=ownership.interrupts(analysis),
        sandboxes=proxies,
        permissions=alike(proxies),
        unproxied=unproxied(subject),
        measured=measured,
        tables=profile | sections(subject),
        trusted=trusted_code(subject),
        attesting=list(known_where(subject.enclaves, lambda name: subject.enclaves[name].attest)),
    )
    return _SIGNATURE + html.encode()


def write_page(path: Path, page: bytes) -> None:
    if path.exists() and not path.is_file():
        path.write_bytes(page)  # a pipe or a device, which a rename would replace
        return
    if path.exists():
        with path.open("rb") as old:
            # A checkout may have changed its line ends.
            start = old.read(2 * len(_SIGNATURE)).replace(b"\r", b"")
        if start and not start.startswith(_SIGNATURE):
            message = f"{path} exists, and isn't a report that Ringmaster wrote"
            raise UsageError(visible(message), "remove it, or choose another file with -o")
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path.resolve(), page)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(DATA / "templates/report"),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        # As in `check`'s table, times are rounded to the safe side.
        at_most=at_most,
        at_least=at_least,
        size=SIZE.show,
        size_at_least=_size_at_least,
        address=map_formats.address,
        secure_summary=map_formats.secure_summary,
        shared_summary=map_formats.shared_summary,
        counted=counted,
        percent=lambda share: f"{float(share):.1%}",
        place=lambda share: f"{min(1, share):.3%}",
        outline=_outline,
        prose=_prose,
        breakable=_breakable,
    )
    return environment


def _shown(value: object) -> object:
    """Control characters could hide or reorder the text around them."""
    return value if isinstance(value, (Markup, int)) else visible(str(value))


def _size_at_least(size: int) -> str:
    return f"{size * 10 // _MIB / 10:g}MiB" if size >= _MIB else SIZE.show(size)


def _prose(message: str) -> Markup:
    """Messages put names between backticks."""
    pieces = enumerate(re.split(r"`([^`]+)`", visible(message)))
    return Markup().join(Markup("<code>%s</code>") % s if odd % 2 else s for odd, s in pieces)


def _breakable(path: str) -> Markup:
    return Markup("<wbr>").join(re.split(r"(?<=[^/]/)", visible(path)))


def _outline(bars: Iterable[Bar]) -> str:
    """An SVG path, in a box that is 1000 wide and 10 high."""
    return "".join(
        f"M{1000 * start:.1f} 10v-{10 * height:.3g}h{1000 * max(width, _THINNEST_BAR):.1f}V10z"
        for start, width, height in bars
    )
