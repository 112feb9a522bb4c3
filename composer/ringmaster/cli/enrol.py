from pathlib import Path

import click

from ringmaster.base.errors import UsageError
from ringmaster.base.text import visible
from ringmaster.cli import options
from ringmaster.tools import enrolment


@click.command()
@options.file_argument
@options.variant
@options.output("The folder to write, which is this device's alone.", required=True)
def enrol(file: Path, variant: str | None, output: Path) -> None:
    """Make the secret of one new device, and the public key with which it attests."""
    board = options.accepted_plan(file, variant).board
    if not board.vault:
        hint = "give its board file a `vault`"
        raise UsageError(f"{board.name} has nowhere to keep a device's secret", hint)
    enrolment.enrol(output, board.vault.size)
    vault, key = output / enrolment.VAULT_FILE, output / enrolment.KEY_FILE
    click.echo(visible(f"write {vault} to the flash at {board.vault.base:#x}, and then destroy it"))
    click.echo(visible(f"keep {key}, for `ringmaster verify --device`"))
