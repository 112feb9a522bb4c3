from dataclasses import replace
from pathlib import Path

import click

from ringmaster import compiler
from ringmaster.base.errors import RingmasterError
from ringmaster.base.output import replace_file
from ringmaster.base.units import NANOSECONDS
from ringmaster.cli import options
from ringmaster.model.system import BASE
from ringmaster.tools.drill.inputs import inputs_of
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script
from ringmaster.tools.drill.serial_link import opened
from ringmaster.tools.kas import chosen_kas
from ringmaster.tools.profile.formats import as_text
from ringmaster.tools.profile.proposals import Proposer

_USUAL_DURATION = NANOSECONDS


@click.command()
@options.file_argument
@options.variant
@options.output_format("text", "json")
@click.option(
    "--duration",
    metavar="TIME",
    type=options.nanoseconds,
    help="From when the proxies have attached.  [default: 1s, or two of the longest period]",
)
@click.option(
    "--margin",
    metavar="PERCENT",
    type=click.IntRange(0, 1000),
    default=25,
    show_default=True,
    help="What the proposals add.",
)
@options.json_copy
@options.device_input
@options.verbose
@options.timeout
@options.output("The folder to build in.  [default: build/NAME[-VARIANT].drill]")
@options.lock
@options.with_kas
@options.serial
def profile(
    file: Path,
    variant: str | None,
    form: str,
    duration: int | None,
    margin: int,
    json_file: Path | None,
    input_files: tuple[tuple[str, Path], ...],
    verbose: bool,
    timeout: float | None,
    output: Path | None,
    lock: Path | None,
    uses_kas: bool,
    kas_configs: tuple[Path, ...],
    port: str | None,
) -> None:
    """Run the system, and propose budgets and memory from what it uses.

    It runs even if `check` finds too little time. A measured time is not a WCET.
    """
    options.check_run(duration, input_files, port, [json_file] if json_file else [])
    kas = chosen_kas(uses_kas, kas_configs)
    verdict = compiler.despite_timing(compiler.check(file, BASE if variant is None else variant))
    plan = compiler.make_plan(verdict)
    options.echo_diagnostics(verdict.diagnostics)
    inputs, scenarios = () if port else inputs_of(plan, input_files), chosen(plan, ["idle"])
    script = write_script(plan, scenarios, duration, bool(kas), inputs, usual_ns=_USUAL_DURATION)
    with opened(plan.board.console_rates, port, None, options.say) as link:
        measured = measure(
            plan,
            replace(script, profiles=True),
            *options.output_and_lock(plan, output, lock, ".drill"),
            show=options.say if verbose else lambda _: None,
            timeout=timeout,
            link=link,
            kas=kas,
        )
    if measured.breakdown:
        raise RingmasterError(measured.breakdown, "--verbose shows the consoles")
    result = Proposer(plan, verdict.analysis.board.overheads, measured, margin).profile()
    as_json = result.model_dump_json(indent=2)
    click.echo(as_json if form == "json" else as_text(result))
    if json_file:
        replace_file(json_file, f"{as_json}\n".encode())
