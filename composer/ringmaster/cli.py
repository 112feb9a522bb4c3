"""The `ringmaster` command. Later stages are imported where used, so that `check` starts fast."""

from __future__ import annotations

import shlex
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ringmaster import rules, verdicts
from ringmaster.errors import RingmasterError, UsageError
from ringmaster.model.units import DURATION, NANOSECONDS, BadValue
from ringmaster.plan import Plan, make_plan

if TYPE_CHECKING:
    from ringmaster.build.image import Image
    from ringmaster.run import Clock

_DEFAULT_FILE = "system.yaml"
_DEFAULT_TIMEOUT = 60.0

_DESCRIPTION = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)

_file_argument = click.argument("file", type=_DESCRIPTION, default=_DEFAULT_FILE)


class _Commands(click.Group):
    """The one place where failures become messages and exit statuses."""

    def invoke(self, ctx: click.Context) -> Any:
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


def _build_options(command: Callable[..., None]) -> Callable[..., None]:
    output = click.option("-o", "--output", type=_FOLDER, help="[default: build/NAME]")
    lock = click.option(
        "--lock",
        type=click.Path(dir_okay=False, path_type=Path),
        help="The lock file to honour or write.  [default: FILE, ending in .lock]",
    )
    return _file_argument(output(lock(command)))


def _seconds(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else float(DURATION.parse(text) / NANOSECONDS)
    except BadValue as error:
        raise click.BadParameter(f"{error}: write it as in `60s`") from None


def _accepted_plan(file: Path) -> Plan:
    verdict = rules.check(file)
    plan = make_plan(verdict)
    for warning in verdict.diagnostics:
        click.echo(warning.as_text() + "\n", err=True)
    return plan


def _build(plan: Plan, output: Path | None, lock: Path | None) -> Image:
    from ringmaster.build.image import build_image

    folder = output or Path("build", plan.slug)
    return build_image(plan, folder, lock or plan.project.path.with_suffix(".lock"))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ringmaster")
def main() -> None:
    """Composes TrustZone systems whose enclaves keep time when Linux is compromised.

    FILE is a system description, and defaults to system.yaml. The exit status is 0 when all is
    well, 1 when the system is rejected or fails, and 2 for wrong usage or a missing tool.
    """


@main.command()
@click.argument("folder", metavar="[DIR]", type=_FOLDER, default=".")
def init(folder: Path) -> None:
    """Start a project that runs as it is."""
    from ringmaster.scaffold import start_project

    description = start_project(folder)
    click.echo(f"wrote {description}; to boot it: ringmaster run {shlex.quote(str(description))}")


@main.command()
@click.argument("files", metavar="[FILE]...", type=_DESCRIPTION, nargs=-1, default=[_DEFAULT_FILE])
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
def check(files: tuple[Path, ...], form: str) -> None:
    """Check every rule, timing included. Needs no compiler."""
    results = {file: rules.check(file) for file in files}
    if form == "json":
        click.echo(verdicts.as_json(results))
    else:
        click.echo("\n\n".join(verdicts.as_text(*result) for result in results.items()))
    sys.exit(0 if all(verdict.ok for verdict in results.values()) else 1)


@main.command()
@_file_argument
@click.option("-o", "--output", type=_FOLDER, required=True, help="The folder to write.")
def compose(file: Path, output: Path) -> None:
    """Render the secure OS's configuration, the launchers, the Yocto layer and kas.yml."""
    from ringmaster.compose import compose as write_output

    write_output(_accepted_plan(file), output)
    click.echo(f"composed {output}")


@main.command()
@_build_options
def build(file: Path, output: Path | None, lock: Path | None) -> None:
    """Compose, then make a bootable image from Debian's packages."""
    click.echo(f"built {_build(_accepted_plan(file), output, lock).flash.parent}")


@main.command()
@_build_options
@click.option("--until", metavar="TEXT", help="Stop, with status 0, once a console shows this.")
@click.option(
    "--timeout",
    metavar="TIME",
    callback=_seconds,
    help="Stop, with status 1, this long after QEMU starts.  [default: 60s with --until]",
)
@click.option(
    "--clock",
    type=click.Choice(["instructions", "host"]),
    default="instructions",
    show_default=True,
    help="The bounds hold on the instruction clock. The host's is faster, but keeps no bound.",
)
def run(
    file: Path,
    output: Path | None,
    lock: Path | None,
    until: str | None,
    timeout: float | None,
    clock: Clock,
) -> None:
    """Build, then boot in QEMU with both consoles on standard output."""
    from ringmaster.run import boot

    if until == "":
        raise click.BadParameter("it is empty", param_hint="--until")
    plan = _accepted_plan(file)
    if not plan.board.qemu:
        raise UsageError(f"QEMU can't emulate {plan.board.name}", "its file has no `qemu` section")
    image = _build(plan, output, lock)
    if timeout is None and until:
        timeout = _DEFAULT_TIMEOUT
    if not boot(plan.board, image, lambda data: click.echo(data, nl=False), until, timeout, clock):
        unseen = f", and no console has shown `{until}`" if until else ""
        hint = "the less time enclaves leave Linux, the longer it takes to boot: try --timeout 600s"
        raise RingmasterError(f"the timeout of {timeout:g}s has passed{unseen}", until and hint)
