import sys
from collections.abc import Mapping
from pathlib import Path

import click

from ringmaster.base.errors import Rejected
from ringmaster.base.output import replace_file
from ringmaster.cli import options
from ringmaster.tools.drill.formats import FORMATS
from ringmaster.tools.drill.inputs import inputs_of
from ringmaster.tools.drill.judge import Drilled, judge
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import SCENARIOS, chosen
from ringmaster.tools.drill.script import write_script
from ringmaster.tools.drill.serial_link import opened
from ringmaster.tools.kas import chosen_kas


def _publish(drilled: Drilled, form: str, files: Mapping[str, Path]) -> None:
    # The text of a rejection is its diagnostics, which go to standard error.
    if drilled.plan or form != "text":
        click.echo(FORMATS[form](drilled))
    for kind, path in files.items():
        replace_file(path, f"{FORMATS[kind](drilled)}\n".encode())


@click.command()
@options.file_argument
@options.variant
@options.output_format(*FORMATS)
@click.option(
    "--scenario",
    "names",
    type=click.Choice([scenario.name for scenario in SCENARIOS]),
    metavar="NAME",
    multiple=True,
    help=f"Run only this, after the boot. Of: {', '.join(each.name for each in SCENARIOS)}.",
)
@click.option(
    "--duration",
    metavar="TIME",
    type=options.nanoseconds,
    help="Of each scenario, in the machine's time.  [default: 250ms, or two of the longest period]",
)
@options.json_copy
@click.option("--junit", "junit_file", type=options.ANY_FILE, help="Also write JUnit to this file.")
@click.option(
    "--strict",
    is_flag=True,
    help="Also fail on an overrun, a supervisor's restart, or an enclave or a task with no job, "
    "unless `expect` has it.",
)
@options.device_input
@click.option("--force", is_flag=True, help="Drill even if `check` finds too little time.")
@options.verbose
@options.timeout
@options.output("The folder to build in.  [default: build/NAME[-VARIANT].drill]")
@options.lock
@options.with_kas
@options.serial
@click.option("--linux-serial", "linux_port", metavar="PORT", help="Where Linux's console is, too.")
def drill(
    file: Path,
    variant: str | None,
    form: str,
    names: tuple[str, ...],
    duration: int | None,
    json_file: Path | None,
    junit_file: Path | None,
    strict: bool,
    input_files: tuple[tuple[str, Path], ...],
    force: bool,
    verbose: bool,
    timeout: float | None,
    output: Path | None,
    lock: Path | None,
    uses_kas: bool,
    kas_configs: tuple[Path, ...],
    port: str | None,
    linux_port: str | None,
) -> None:
    """Boot with a hostile Linux, and hold what is measured against the bounds."""
    if linux_port and not port:
        raise click.UsageError("--linux-serial needs --serial")
    kas = chosen_kas(uses_kas, kas_configs)
    files = {kind: path for kind, path in (("json", json_file), ("junit", junit_file)) if path}
    options.check_run(duration, input_files, port, files.values())
    try:
        plan = options.accepted_plan(file, variant, force)
        # Made-up input could move a real machine.
        inputs = () if port else inputs_of(plan, input_files)
        script = write_script(plan, chosen(plan, names), duration, bool(kas), inputs)
        with opened(plan.board.console_rates, port, linux_port, options.say) as link:
            measured = measure(
                plan,
                script,
                *options.output_and_lock(plan, output, lock, ".drill"),
                show=options.say if verbose else lambda _: None,
                announce=lambda name: options.say(f"scenario {name}"),
                timeout=timeout,
                link=link,
                kas=kas,
            )
    except Rejected as rejection:
        _publish(Drilled(diagnostics=rejection.diagnostics), form, files)
        raise
    drilled = judge(plan, script, measured, strict)
    _publish(drilled, form, files)
    sys.exit(0 if drilled.ok else 1)
