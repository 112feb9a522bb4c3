"""The `ringmaster` command. Each stage is imported where used, so that `check` starts fast."""

from __future__ import annotations

import atexit
import gc
import shlex
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ringmaster import (
    board_commands,
    completion,
    developing_commands,
    measuring_commands,
    options,
    reviewing_commands,
)
from ringmaster.booting_commands import build, export, run
from ringmaster.diagnostics import nearest, visible
from ringmaster.errors import Rejected, RingmasterError, UsageError

if TYPE_CHECKING:
    from ringmaster.pipeline import Provider
    from ringmaster.rules import Verdict


class _Commands(click.Group):
    """The one place where failures become messages and exit statuses."""

    def invoke(self, ctx: click.Context) -> Any:
        # Imports and trees make many objects and little garbage, so collecting it is a waste.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        # Unwinding on these is what stops children and removes half-written files.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda received, _: sys.exit(128 + received))
        try:
            return super().invoke(ctx)
        except RingmasterError as error:
            failure = error
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            failure = RingmasterError(f"{place}{error.strerror or error}")
        click.echo(failure.as_text(), err=True)
        sys.exit(failure.exit_status)


def _report(
    results: Mapping[Path, Verdict],
    form: str,
    strict: bool,
    every_budget: bool,
    stages: bool = False,
) -> None:
    from ringmaster import verdicts

    if form == "sarif":
        from ringmaster.sarif import as_sarif

        click.echo(as_sarif(each for verdict in results.values() for each in verdict.diagnostics))
    elif form == "json":
        click.echo(verdicts.as_json(results, strict, every_budget))
    else:
        texts = (
            verdicts.as_text(*result, strict, every_budget, stages) for result in results.items()
        )
        click.echo("\n\n".join(texts))
    sys.exit(0 if all(verdicts.passes(verdict, strict) for verdict in results.values()) else 1)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="ringmaster")
def main() -> None:
    """Composes TrustZone systems whose enclaves keep time when Linux is compromised.

    FILE is a system description, and defaults to system.yaml. The exit status is 0 when all is
    well, 1 when the system is rejected or fails, and 2 for wrong usage or a missing tool.
    """


@main.command()
@click.argument("folder", metavar="[DIR]", type=options.FOLDER, default=".")
def init(folder: Path) -> None:
    """Start a project that runs as it is.

    DIR defaults to the working folder. Nothing in it is overwritten.
    """
    from ringmaster.scaffold import start_project

    description = start_project(folder)
    click.echo(f"wrote {description}; to boot it: ringmaster run {shlex.quote(str(description))}")


@main.command()
@click.argument(
    "files", metavar="[FILE]...", type=options.FILE, nargs=-1, default=[options.DEFAULT_FILE]
)
@options.reporting
def check(
    files: tuple[Path, ...], variant: str | None, form: str, strict: bool, every_budget: bool
) -> None:
    """Check every rule, timing included, on every variant. Needs no compiler."""
    from ringmaster import rules

    _report({file: rules.check(file, variant) for file in files}, form, strict, every_budget)


@main.command()
@options.file_argument
@click.option(
    "--no-overheads",
    is_flag=True,
    help="The textbook's answer: no kernel costs, minimum budget or share kept for Linux.",
)
@options.reporting
def schedule(
    file: Path, no_overheads: bool, variant: str | None, form: str, strict: bool, every_budget: bool
) -> None:
    """Analyse timing alone. Enclaves need no source or memory."""
    from ringmaster import rules

    verdict = rules.check_timing(file, not no_overheads, variant)
    _report({file: verdict}, form, strict, every_budget, stages=True)


@main.command()
@options.file_argument
@options.variant
@options.output_format("yaml", "json")
@click.option("--origins", is_flag=True, help="Comment each value with its file and line.")
def show(file: Path, variant: str | None, form: str, origins: bool) -> None:
    """Print the description with its includes merged in."""
    import json

    from ringmaster.show import as_data, as_yaml, merged_tree

    if origins and form == "json":
        raise click.UsageError("JSON has no comments for --origins")
    tree = merged_tree(file, variant)
    click.echo(json.dumps(as_data(tree), indent=2) if form == "json" else as_yaml(tree, origins))


@main.command()
@click.argument(
    "files", metavar="[OLD [NEW]]", type=options.ANY_FILE, nargs=-1, default=[options.DEFAULT_FILE]
)
@click.option(
    "--variant",
    "variants",
    metavar="NAME",
    multiple=True,
    help="A product to compare. Give it once or twice.",
)
@options.output_format("text", "json")
def diff(files: tuple[Path, ...], variants: tuple[str, ...], form: str) -> None:
    """Compare two variants or two files, by slack, memory and devices.

    With one file, one --variant is compared with the base, and two with each other. Two files are
    compared variant by variant, or in those that are named.
    """
    from ringmaster import compare

    if len(files) > 2 or len(variants) > 2 or len(files) + len(variants) < 2:
        raise click.UsageError("give two files, or a file and one or two --variant")
    for file in (each for each in files if not each.exists()):
        raise UsageError(f"there is no file {file}", "to name a variant, put --variant before it")
    try:
        comparisons = compare.compare(files, variants)
    except Rejected as rejection:
        if form == "json":
            click.echo(compare.as_json([], rejection.diagnostics))
        raise
    click.echo(compare.as_json(comparisons) if form == "json" else compare.as_text(comparisons))
    sys.exit(0 if all(each.ok for each in comparisons) else 1)


@main.command()
@options.file_argument
@click.option(
    "--provider",
    type=click.Choice(["github", "gitlab"]),
    help="Whose pipeline to write.  [default: as -o's name says, or github]",
)
@click.option(
    "--runner",
    "runners",
    metavar="LABEL",
    multiple=True,
    help="A label or tag of the runners that run kas.  "
    "[GitHub's default: self-hosted, and yocto if a variant is signed]",
)
@click.option(
    "--signing-runner",
    "signing_runners",
    metavar="LABEL",
    multiple=True,
    help="One of those that sign, and that only protected branches may use.  [default: protected]",
)
@click.option(
    "--quick-runner",
    "quick_runners",
    metavar="LABEL",
    multiple=True,
    help="One of those that check, build and drill in a container.  [default: hosted ones]",
)
@click.option(
    "--source",
    metavar="URL",
    help="What pip installs Ringmaster from where RINGMASTER_SOURCE isn't set, as for a fork.",
)
@click.option(
    "-o",
    "--output",
    type=options.ANY_FILE,
    help="The file to write.  [default: standard output]",
)
def ci(
    file: Path,
    provider: Provider | None,
    runners: tuple[str, ...],
    signing_runners: tuple[str, ...],
    quick_runners: tuple[str, ...],
    source: str | None,
    output: Path | None,
) -> None:
    """Write a CI pipeline that checks, builds and drills every variant."""
    from ringmaster import rules
    from ringmaster.pipeline import (
        Runners,
        paths_that_runners_lack,
        render_pipeline,
        write_pipeline,
    )

    verdict = rules.check(file)
    text = render_pipeline(
        verdict, provider, Runners(runners, signing_runners, quick_runners), output, source
    )
    for place in paths_that_runners_lack(verdict):
        click.echo(visible(f"warning: {place}: a runner's checkout won't have this path"), err=True)
    if output:
        write_pipeline(output, text)
    click.echo(f"wrote {output}\n" if output else text, nl=False)


@main.command()
@click.argument("rule", required=False)
def explain(rule: str | None) -> None:
    """Say what a rule means and how to satisfy it. With no RULE, list them all."""
    from ringmaster import catalogue

    if rule is not None and rule not in catalogue.BY_NAME:
        close = nearest(rule, catalogue.BY_NAME)
        hint = f"did you mean `{close}`?" if close else "`ringmaster explain` lists them"
        raise UsageError(visible(f"there is no rule `{rule}`"), hint)
    click.echo(catalogue.explanation(catalogue.BY_NAME[rule]) if rule else catalogue.index())


@main.command()
@options.file_argument
@options.variant
@click.option("-o", "--output", type=options.FOLDER, required=True, help="The folder to write.")
def compose(file: Path, variant: str | None, output: Path) -> None:
    """Render the secure OS's configuration, the launchers, the Yocto layer and kas.yml."""
    from ringmaster.compose import compose as write_output
    from ringmaster.compose import refuse_false_clones, unfit_for_bitbake
    from ringmaster.render.system import disk_note

    refuse_false_clones()
    write_output(plan := options.accepted_plan(file, variant), output)
    click.echo(f"composed {output}")
    if plan.features.declared["attestation"]:
        click.echo("note: only `build` installs a key, so under Yocto `rm_attest` fails", err=True)
    if note := disk_note(plan):
        click.echo(f"note: {note}", err=True)
    if symbols := unfit_for_bitbake(output):
        warning = f"warning: BitBake doesn't take {symbols!r} in a layer's path as text"
        click.echo(f"{warning}\nhelp: before `kas build`, compose into a plainer path", err=True)


main.add_command(build)
main.add_command(run)
main.add_command(export)
main.add_command(developing_commands.sdk)
main.add_command(developing_commands.native)
main.add_command(measuring_commands.drill)
main.add_command(measuring_commands.calibrate)
main.add_command(reviewing_commands.report)
main.add_command(reviewing_commands.print_map)
main.add_command(reviewing_commands.verify)
main.add_command(board_commands.board)
main.add_command(completion.completion)

_EVERY_COMMAND = [*main.commands.values(), *board_commands.board.commands.values()]
completion.enable(_EVERY_COMMAND)
for _command in _EVERY_COMMAND:
    # click would cut each summary to one line, in `--help` and in the shell's menus.
    _command.short_help = _command.get_short_help_str(limit=200)
