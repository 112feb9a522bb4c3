import json
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import click

from ringmaster.backends.compose import IMAGE
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.backends.quick_image.packages import COMPILER
from ringmaster.base.errors import RingmasterError, UsageError
from ringmaster.base.host import cache_folder
from ringmaster.base.text import visible
from ringmaster.cli import options
from ringmaster.tools.source_lines import SourceLines, Symbols


def _as_log(text: bytes) -> bytes:
    """The JSON of `ringmaster-status` becomes the lines that a console has."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        faults = {name: each["last_fault"] for name, each in json.loads(text)["enclaves"].items()}
        return "".join(
            f"{name} last fault: {fault['cause']}, at pc {fault['pc']}, lr {fault['lr']}\n"
            f"{name} backtrace: {' '.join(fault['backtrace'])}\n"
            for name, fault in faults.items()
            if fault
        ).encode()
    return text + b"\n"


@click.command()
@options.file_argument
@options.variant
@click.option(
    "--log",
    type=click.File("rb"),
    default="-",
    help="A console's text, or that of `ringmaster-status`.  [default: standard input]",
)
@options.output("The folder that the image was built in.  [default: build/NAME[-VARIANT]]")
@click.option(
    "--image",
    "deploy",
    metavar="DIR",
    type=options.FOLDER,
    help="For Yocto's image: the deploy folder that kas has left.",
)
@options.lock
def backtrace(
    file: Path,
    variant: str | None,
    log: BinaryIO,
    output: Path | None,
    deploy: Path | None,
    lock: Path | None,
) -> None:
    """Turn the addresses of each fault in a log into source lines.

    It builds nothing, since only the programs that were running have those addresses.
    """
    plan = options.accepted_plan(file, variant, despite_timing=True)
    output, lock = options.output_and_lock(plan, output, lock)
    folder = deploy / "ringmaster-secure-os" if deploy else output / IMAGE
    if not (folder / "enclaves").is_dir():
        hint = "name the folder of the build that was running, with -o or --image"
        raise UsageError(visible(f"{folder} has no programs"), hint)
    symbols = Symbols(folder, obtain_inputs(cache_folder(), lock, (COMPILER,)))
    if not (found := list(SourceLines(plan, symbols).explanations(_as_log(log.read())))):
        hint = "give it the lines with `at pc` and `backtrace:`"
        raise RingmasterError(f"the log has no fault of an enclave of {plan.product}", hint)
    for line in b"".join(found).decode(errors="replace").splitlines():
        click.echo(visible(line))
