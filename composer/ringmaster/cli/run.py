import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click

from ringmaster.backends.quick_image.attestation import THROWAWAY
from ringmaster.backends.quick_image.image import build_image
from ringmaster.base.errors import RingmasterError
from ringmaster.base.text import listed
from ringmaster.cli import options
from ringmaster.tools.gdb.server import debugging
from ringmaster.tools.kas import chosen_kas, deployed_image
from ringmaster.tools.qemu.keyboard import ShellEndedError, unbuffered_terminal
from ringmaster.tools.qemu.machine import QUICK_BOOT, Clock, boot, require_emulator
from ringmaster.tools.qemu.nics import Forward, routed
from ringmaster.tools.qemu.wires import Wire, check_wires
from ringmaster.tools.qemu.workbench import Workbench, with_state
from ringmaster.tools.source_lines import SourceLines
from ringmaster.tools.trace.recording import check_recordable, recording

_DEFAULT_TIMEOUT = 60.0
_YOCTO_TIMEOUT = 600.0
_GDB = "gdb-multiarch"
_FOR_THE_QUICK_IMAGE = (
    "it is for the quick image; for Yocto's, use runqemu, and kas/dev.yml to log in"
)


def _say_how_to_debug(enclave: str, script: Path) -> None:
    options.say(f"halted; to debug `{enclave}`, run this in another terminal:")
    options.say(f"    {_GDB} -q -x {script}")
    if not shutil.which(_GDB):
        options.say(f"help: first, sudo apt-get install {_GDB}")


def _wire(text: str) -> Wire:
    return Wire(*options.name_and_path(text, "write it as in `uart1=/tmp/vehicle.socket`"))


def _forward(text: str) -> Forward:
    if not (forward := Forward.parse(text)):
        raise click.BadParameter(
            "write it as `8080`, `8080:80`, `8080:ENCLAVE:80` or `udp/5000:5000`"
        )
    return forward


def _refuse_given(*names: str, reason: str) -> None:
    """A variable that is set for every command is no mistake."""
    context = click.get_current_context()
    for option in (each for each in context.command.params if each.name in names):
        if context.get_parameter_source(str(option.name)) == click.core.ParameterSource.COMMANDLINE:
            raise click.BadParameter(reason, param=option)


@click.command()
@options.building
@options.with_kas
@click.option(
    "--image",
    "deploy",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Build nothing, and boot what kas has left in this deploy folder.",
)
@click.option(
    "--until",
    metavar="TEXT",
    multiple=True,
    help="Stop, with status 0, once a console shows this. Repeat it to await several.",
)
@click.option(
    "--timeout",
    metavar="TIME",
    type=options.seconds,
    help="Stop, with status 1, this long after QEMU starts.  "
    "[default: with --until, 60s, or 600s for Yocto's image]",
)
@click.option(
    "--clock",
    type=click.Choice(["instructions", "host"]),
    default="instructions",
    show_default=True,
    help="The bounds hold on the instruction clock. The host's is faster, but keeps no bound.",
)
@click.option(
    "--wire",
    "wires",
    metavar="PORT=SOCKET",
    multiple=True,
    type=_wire,
    help="Connect the secure UART, Linux's ttyS0 to ttyS3, or a network, to a simulator's Unix "
    "socket.",
)
@click.option(
    "--shell", is_flag=True, help="Give a root shell on Linux's console, until you leave it."
)
@click.option(
    "--state",
    metavar="DIR",
    type=options.FOLDER,
    help="Keep the device from one run to the next: its secret and counters, and /var/lib on the "
    "disk DIR/disk.img.",
)
@click.option(
    "--forward",
    "forwards",
    metavar="[udp/]HOST[[:ENCLAVE]:GUEST]",
    multiple=True,
    type=_forward,
    help="Forward a port of this machine's loopback to Linux, or to a network's client. The "
    "machine itself reaches nothing.",
)
@click.option(
    "--trace",
    metavar="FILE",
    type=options.ANY_FILE,
    help="Record the schedule in this file, for Perfetto. It costs the machine nothing.",
)
@click.option("--gdb", is_flag=True, help="Start halted, and print the command that debugs it.")
@click.option("--enclave", metavar="NAME", help="The one to debug, if there are several.")
def run(
    file: Path,
    variant: str | None,
    output: Path | None,
    lock: Path | None,
    key: Path | None,
    attestation_key: Path | None,
    uses_kas: bool,
    kas_configs: tuple[Path, ...],
    deploy: Path | None,
    until: tuple[str, ...],
    timeout: float | None,
    clock: Clock,
    wires: tuple[Wire, ...],
    shell: bool,
    state: Path | None,
    forwards: tuple[Forward, ...],
    trace: Path | None,
    gdb: bool,
    enclave: str | None,
) -> None:
    """Build, then boot in QEMU with both consoles on standard output."""
    if "" in until:
        raise click.BadParameter("it is empty", param_hint="--until")
    if enclave is not None and not gdb:
        raise click.UsageError("--enclave chooses what --gdb debugs, and needs it")
    if trace == Path("-"):
        raise click.BadParameter("the consoles take standard output", param_hint="--trace")
    if (kas := chosen_kas(uses_kas, kas_configs)) and deploy:
        raise click.UsageError("--image boots what is there, and --kas builds: give one")
    if deploy:
        _refuse_given("key", "attestation_key", reason="--image boots firmware that is built")
    if kas:
        _refuse_given("attestation_key", reason="Yocto's firmware holds no attestation key")
    if kas or deploy:
        _refuse_given("shell", reason=_FOR_THE_QUICK_IMAGE)
    if trace:
        check_recordable(trace)
    plan = options.accepted_plan(file, variant)
    require_emulator(plan.board)
    check_wires(plan, wires)
    to_networks = routed(plan, forwards)
    to_linux = [each for each in forwards if each not in to_networks]
    if to_linux and (kas or deploy):
        _refuse_given("forwards", reason=_FOR_THE_QUICK_IMAGE)
    for name in {each.network for each in to_networks.values()} & {each.port for each in wires}:
        raise click.UsageError(f"`{name}` is wired, so nothing can be forwarded to it")
    workbench = Workbench(shell, None if kas or deploy else state, to_linux)
    workbench.check(plan)
    debugged = options.chosen_enclave(plan, enclave, "with --enclave") if gdb else None
    output, lock = options.output_and_lock(plan, output, lock)
    if deploy:
        image = deployed_image(plan, deploy, lock)
    elif kas:
        image = kas.build_image(plan, output, lock, key)
    else:
        image = build_image(
            plan, output, lock, key, attestation_key or (None if state else THROWAWAY)
        )
        if not shell:
            image = replace(image, kernel_args=(*QUICK_BOOT, *image.kernel_args))
    if state:
        image = with_state(plan, image, state)
    if timeout is None and until and not gdb:
        timeout = _YOCTO_TIMEOUT if deploy or kas else _DEFAULT_TIMEOUT
    show = SourceLines(plan, image).added_to(lambda data: click.echo(data, nl=False))
    with ExitStack() as stack:
        plugin = stack.enter_context(recording(plan, image, trace)) if trace else None
        stub = None
        if debugged:
            stub, script = stack.enter_context(debugging(plan, image, debugged))
            _say_how_to_debug(debugged.name, script)
        more: list[str] = []
        if workbench:
            image, more = stack.enter_context(workbench.added_to(plan, image, lock))
        if shell:
            stack.enter_context(unbuffered_terminal())
        try:
            has_shown = boot(
                plan.board,
                image,
                show,
                until,
                timeout,
                clock,
                stub=stub,
                wires=wires,
                plugin=plugin,
                options=more,
                has_shell=shell,
                forwards=to_networks,
            )
        except ShellEndedError:
            if until:
                raise RingmasterError(
                    f"the shell has ended, and no console has shown {listed(until)}"
                ) from None
            return
    if not has_shown:
        passed = f"the timeout of {timeout:g}s has passed"
        if not until:
            raise RingmasterError(passed)
        what = listed(until) if len(until) == 1 else f"all of {listed(until)}"
        hint = "the less time enclaves leave Linux, the longer it takes to boot: try --timeout 600s"
        raise RingmasterError(f"{passed}, and no console has shown {what}", hint)
