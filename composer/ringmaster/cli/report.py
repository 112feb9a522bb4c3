import sys
from pathlib import Path

import click

from ringmaster.base.text import visible
from ringmaster.cli import options
from ringmaster.tools.report.measurements import ReviewedDrill
from ringmaster.tools.report.page import render_page, write_page
from ringmaster.tools.report.profiled import ReviewedProfile
from ringmaster.tools.report.subject import Subject


@click.command()
@options.file_argument
@options.variant
@click.option(
    "--drill",
    metavar="DRILL.json",
    type=options.FILE,
    help="The output of `drill --format json`. Its times are shown beside the bounds.",
)
@click.option(
    "--profile",
    metavar="PROFILE.json",
    type=options.FILE,
    help="The output of `profile --format json`, to show beside what is granted.",
)
@options.output(
    "The page to write, or - for standard output.",
    click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="report.html",
    show_default=True,
)
def report(
    file: Path, variant: str | None, drill: Path | None, profile: Path | None, output: Path
) -> None:
    """Write one HTML page for a design review.

    It has the verdict, the two worlds, each core's worst case, the memory map, who owns each
    device, and what each proxy may do. A rejected system gets its page too, and the exit status is
    that of `check`.
    """
    subject = Subject(file, variant)
    measured = ReviewedDrill(subject, drill) if drill else None
    profiled = ReviewedProfile(subject, profile) if profile else None
    page, is_piped = render_page(subject, measured, profiled), str(output) == "-"
    if is_piped:
        click.echo(page, nl=False)
    else:
        write_page(output, page)
    options.echo_diagnostics(subject.verdict.diagnostics)
    if measured and measured.doubt:
        click.echo(f"warning: {measured.doubt}\nhelp: run the drill again", err=True)
    if profiled and profiled.is_stale:
        click.echo(visible(f"warning: {profile} is of an earlier form of this system"), err=True)
    if measured and not measured.ok:
        click.echo(visible(f"warning: the drill in {drill} failed"), err=True)
    if not is_piped:
        outcome = "" if subject.verdict.ok else ", of a system that is rejected"
        click.echo(visible(f"wrote {output}{outcome}"), err=not output.is_file())
    sys.exit(0 if subject.verdict.ok else 1)
