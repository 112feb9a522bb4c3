"""`report`, `map` and `verify`. As in the other commands, each stage is imported where used."""

import json
import sys
from pathlib import Path
from typing import BinaryIO

import click

from ringmaster import options
from ringmaster.diagnostics import visible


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
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="report.html",
    show_default=True,
    help="The page to write, or - for standard output.",
)
def report(file: Path, variant: str | None, drill: Path | None, output: Path) -> None:
    """Write one HTML page for a design review.

    It has the verdict, the two worlds, each core's worst case, the memory map, who owns each
    device, and what each proxy may do. A rejected system gets its page too, and the exit status is
    that of `check`.
    """
    from ringmaster.report.measurements import measurements
    from ringmaster.report.page import render_page, write_page
    from ringmaster.report.subject import judged

    subject = judged(file, variant)
    measured = measurements(subject, drill) if drill else None
    page, is_piped = render_page(subject, measured), str(output) == "-"
    if is_piped:
        click.echo(page, nl=False)
    else:
        write_page(output, page)
    options.echo_diagnostics(subject.verdict.diagnostics)
    if measured and measured.doubt:
        click.echo(f"warning: {measured.doubt}\nhelp: run the drill again", err=True)
    if measured and not measured.ok:
        click.echo(visible(f"warning: the drill in {drill} failed"), err=True)
    if not is_piped:
        outcome = "" if subject.verdict.ok else ", of a system that is rejected"
        click.echo(visible(f"wrote {output}{outcome}"), err=not output.is_file())
    sys.exit(0 if subject.verdict.ok else 1)


@click.command("map")
@options.file_argument
@options.variant
@options.output_format("text", "json")
def print_map(file: Path, variant: str | None, form: str) -> None:
    """Print the memory map, with its gaps and the free secure RAM."""
    from ringmaster.model.system import BASE
    from ringmaster.report import map_formats
    from ringmaster.report.memory_map import memory_map
    from ringmaster.report.subject import judged, known

    subject = judged(file, BASE if variant is None else variant)
    memory = known(lambda: memory_map(subject))
    if form == "json":
        click.echo(map_formats.as_json(subject, memory))
    else:
        options.echo_diagnostics(subject.verdict.diagnostics)
        if memory:
            click.echo(map_formats.as_text(subject, memory))
    sys.exit(0 if subject.verdict.ok else 1)


def _nonce(_context: click.Context, _option: click.Parameter, text: str) -> bytes:
    from ringmaster.build.attestation import NONCE_SIZE

    try:
        nonce = bytes.fromhex(text.strip().lower().removeprefix("0x"))
    except ValueError:
        nonce = b""
    if not 0 < len(nonce) <= NONCE_SIZE:
        raise click.BadParameter(f"give 1 to {NONCE_SIZE} bytes, with two hexadecimal digits each")
    return nonce


@click.command()
@click.argument("statement", type=click.File("rb"))
@click.option(
    "--manifest",
    type=options.FILE,
    required=True,
    help="The image/manifest.json of the build that should be running.",
)
@click.option(
    "--nonce",
    metavar="HEX",
    required=True,
    callback=_nonce,
    help="The bytes that you sent. Fewer than 32 stand for those and then zeros.",
)
@click.option("--enclave", metavar="NAME", help="The one that it must be from.")
@options.output_format("text", "json")
def verify(
    statement: BinaryIO, manifest: Path, nonce: bytes, enclave: str | None, form: str
) -> None:
    """Check an enclave's signed statement against a build.

    STATEMENT is a file, or -, with what `rm_attest` gave: as it is, or in hexadecimal.
    """
    from ringmaster.build.attestation import Manifest, read_statement

    said = read_statement(statement.read(), visible(statement.name))
    objections = list(Manifest(manifest).objections(said, nonce, enclave))
    if form == "json":
        claims = {key: getattr(said, key) for key in ("enclave", "enclave_sha256", "system_sha256")}
        click.echo(json.dumps({"ok": not objections, "objections": objections, **claims}, indent=2))
    else:
        verified = f"verified: `{said.enclave}` runs this build's program, in this build's system"
        for line in [f"refused: {each}" for each in objections] or [verified]:
            click.echo(visible(line))
    sys.exit(1 if objections else 0)
