from pathlib import Path

import click

from ringmaster.backends.compose import compose as write_output
from ringmaster.backends.compose import refuse_false_clones, unfit_for_bitbake
from ringmaster.base.text import listed
from ringmaster.cli import options


@click.command()
@options.file_argument
@options.variant
@options.output("The folder to write.", required=True)
def compose(file: Path, variant: str | None, output: Path) -> None:
    """Render the secure OS's configuration, the launchers, the Yocto layer and kas.yml."""
    refuse_false_clones()
    write_output(plan := options.accepted_plan(file, variant), output)
    click.echo(f"composed {output}")
    if lost := plan.linux.lost_disk:
        has_root = plan.linux.root != "none"
        effect = "runs from RAM and keeps no file" if has_root else "can't be built"
        options.say(f"note: without {listed(lost)} Linux has no disk, so Yocto's image {effect}")
    if symbols := unfit_for_bitbake(output):
        warning = f"warning: BitBake doesn't take {symbols!r} in a layer's path as text"
        click.echo(f"{warning}\nhelp: before `kas build`, compose into a plainer path", err=True)
