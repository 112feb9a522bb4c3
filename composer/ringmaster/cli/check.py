import sys
from collections.abc import Mapping
from pathlib import Path

import click

from ringmaster import compiler
from ringmaster.cli import options
from ringmaster.compiler import Verdict
from ringmaster.tools import verdicts


def print_verdicts(
    results: Mapping[Path, Verdict], form: str, strict: bool, every_budget: bool, stages: bool
) -> None:
    if form == "sarif":
        from ringmaster.tools.sarif import as_sarif

        click.echo(as_sarif(each for verdict in results.values() for each in verdict.diagnostics))
    elif form == "json":
        click.echo(verdicts.as_json(results, strict, every_budget))
    else:
        texts = (verdicts.as_text(*each, strict, every_budget, stages) for each in results.items())
        click.echo("\n\n".join(texts))
    sys.exit(0 if all(verdicts.passes(verdict, strict) for verdict in results.values()) else 1)


@click.command()
@click.argument(
    "files", metavar="[FILE]...", type=options.FILE, nargs=-1, default=[options.DEFAULT_FILE]
)
@options.reporting
def check(
    files: tuple[Path, ...], variant: str | None, form: str, strict: bool, every_budget: bool
) -> None:
    """Check every rule, timing included, on every variant. Needs no compiler."""
    results = {file: compiler.check(file, variant) for file in files}
    print_verdicts(results, form, strict, every_budget, stages=False)
