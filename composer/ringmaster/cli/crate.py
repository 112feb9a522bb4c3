from pathlib import Path

import click

from ringmaster.base.output import claim_argument, component_files
from ringmaster.base.text import visible
from ringmaster.cli import options

_CRATE = "sdk/rust/ringmaster"


@click.command()
@click.argument("folder", metavar="DIR", type=options.FOLDER)
def crate(folder: Path) -> None:
    """Write the `ringmaster` crate, for Rust programs to name by its path.

    Run it again after an upgrade, to get the new release's.
    """
    files = {name.removeprefix(f"{_CRATE}/"): file for name, file in component_files(_CRATE)}
    with claim_argument(folder) as output:
        output.publish(files)
    click.echo(visible(f"wrote {folder}; in a program's folder, use `cargo add --path` on it"))
