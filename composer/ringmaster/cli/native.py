from dataclasses import replace
from pathlib import Path

import click

from ringmaster.base.host import require
from ringmaster.cli import options
from ringmaster.tools.native.build import Sanitizer, build_programs
from ringmaster.tools.native.devices import connections
from ringmaster.tools.native.launch import become
from ringmaster.tools.native.run import Goal, run_system
from ringmaster.tools.native.selection import needs_supervisor, selected_enclaves

_DEFAULT_TIMEOUT = 60.0


def _goal(asked: Goal, under_gdb: bool) -> Goal:
    if "" in asked.texts:
        raise click.BadParameter("it is empty", param_hint="--until")
    is_limited = asked.awaits or asked.timeout is not None
    if asked.duration is not None and is_limited:
        raise click.UsageError("--duration ends the run, so give no --until or --timeout with it")
    if under_gdb and (is_limited or asked.duration is not None):
        raise click.UsageError("with --gdb, the run ends when gdb does, and at no text or time")
    if asked.awaits and asked.timeout is None:
        return replace(asked, timeout=_DEFAULT_TIMEOUT)
    return asked


@click.command()
@options.file_argument
@click.argument("enclave", metavar="[ENCLAVE]...", nargs=-1)
@options.variant
@click.option("--sanitize", is_flag=True, help="Stop at a memory error or undefined behaviour.")
@click.option(
    "--sanitize-threads", is_flag=True, help="Stop at a data race or undefined behaviour."
)
@click.option("--gdb", is_flag=True, help="Start gdb on the first enclave that is named.")
@click.option(
    "--until",
    metavar="TEXT",
    multiple=True,
    help="Stop, with status 0, once the output shows this. Repeat it to await several.",
)
@click.option(
    "--until-exit",
    metavar="ENCLAVE",
    multiple=True,
    help="Stop once this enclave has exited. Repeat it to await several.",
)
@click.option(
    "--duration", metavar="TIME", type=options.seconds, help="Stop, with status 0, after this long."
)
@click.option(
    "--timeout",
    metavar="TIME",
    type=options.seconds,
    help="Stop, with status 1, after this long.  [default: with --until or --until-exit, 60s]",
)
@click.option(
    "--allow-faults", is_flag=True, help="Pass despite faults that a restart or a parent handles."
)
@click.option(
    "--wire",
    "wires",
    metavar="DEVICE=PATH",
    multiple=True,
    type=lambda text: options.name_and_path(text, "write it as in `uart1=/tmp/vehicle.socket`"),
    help="Connect an owned UART or GPIO block to a Unix socket or a terminal.",
)
@click.option(
    "--input",
    "inputs",
    metavar="DEVICE=FILE",
    multiple=True,
    type=lambda text: options.name_and_path(text, "write it as in `uart1=commands.bin`"),
    help="What an owned UART or GPIO block receives, once.",
)
@options.output("The folder to build in.  [default: build/NAME[-VARIANT].native]")
@options.lock
def native(
    file: Path,
    enclave: tuple[str, ...],
    variant: str | None,
    sanitize: bool,
    sanitize_threads: bool,
    gdb: bool,
    until: tuple[str, ...],
    until_exit: tuple[str, ...],
    duration: float | None,
    timeout: float | None,
    allow_faults: bool,
    wires: tuple[tuple[str, Path], ...],
    inputs: tuple[tuple[str, Path], ...],
    output: Path | None,
    lock: Path | None,
) -> None:
    """Run a system's enclaves, or the named ones, as processes of this machine.

    They have their channels and tasks, your own rights, and no isolation or bounds. A fault, a
    sanitizer's report or an enclave's own failing status fails the run.
    """
    if sanitize and sanitize_threads:
        raise click.UsageError("--sanitize and --sanitize-threads can't share a build: give one")
    sanitizer: Sanitizer | None = "address" if sanitize else "thread" if sanitize_threads else None
    goal = _goal(Goal(until, until_exit, duration, timeout, allow_faults), gdb)
    plan = options.accepted_plan(file, variant, despite_timing=True)
    named = [options.chosen_enclave(plan, name, "") for name in enclave]
    debugged = None
    if gdb:
        require({"gdb": "gdb"})
        debugged = options.chosen_enclave(plan, next(iter(enclave), None), "after FILE")
    enclaves = selected_enclaves(plan, named)
    for name in until_exit:
        if options.chosen_enclave(plan, name, "") not in enclaves:
            raise click.BadParameter(f"`{name}` is not in this run", param_hint="--until-exit")
    connected = connections(plan, enclaves, wires, inputs)
    output, lock = options.output_and_lock(plan, output, lock, ".native")
    programs = build_programs(plan, enclaves, output, sanitizer, lock)
    if goal == Goal() and not needs_supervisor(enclaves):
        become(enclaves[0], programs[enclaves[0].name], gdb)
    run_system(plan, programs, connected, goal, debugged)
