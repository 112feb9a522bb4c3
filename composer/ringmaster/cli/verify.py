import hashlib
import json
import sys
from pathlib import Path
from typing import BinaryIO

import click

from ringmaster.base.errors import UsageError
from ringmaster.base.text import visible
from ringmaster.cli import options
from ringmaster.tools.update_file import UpdateFile
from ringmaster.tools.verify import NONCE_SIZE, Expected, Manifest, Statement, read_device_key


def _nonce(text: str) -> bytes:
    try:
        nonce = bytes.fromhex(text.strip().lower().removeprefix("0x"))
    except ValueError:
        nonce = b""
    if not 0 < len(nonce) <= NONCE_SIZE:
        raise click.BadParameter(f"give 1 to {NONCE_SIZE} bytes, with two hexadecimal digits each")
    return nonce


def _hash_of(update: Path) -> str:
    if not (found := UpdateFile.parse(update.read_bytes())):
        raise UsageError(visible(f"{update} is not a file that `ringmaster sign` has made"))
    return hashlib.sha256(found.program).hexdigest()


@click.command()
@click.argument("statement", type=click.File("rb"))
@click.option(
    "--manifest",
    type=options.FILE,
    required=True,
    help="The image/manifest.json of the build that should be running.",
)
@click.option(
    "--nonce",
    metavar="HEX",
    required=True,
    type=_nonce,
    help="The bytes that you sent. Fewer than 32 stand for those and then zeros.",
)
@click.option(
    "--device",
    type=options.FILE,
    help="The device.pub from its enrolment.  [default: the key that the firmware holds]",
)
@click.option(
    "--update",
    "updates",
    type=options.FILE,
    multiple=True,
    help="An update that it should run, and not the build's program. Repeat it to allow several.",
)
@click.option("--enclave", metavar="NAME", help="The one that it must be from.")
@options.output_format("text", "json")
def verify(
    statement: BinaryIO,
    manifest: Path,
    nonce: bytes,
    device: Path | None,
    updates: tuple[Path, ...],
    enclave: str | None,
    form: str,
) -> None:
    """Check an enclave's signed statement against a build.

    STATEMENT is a file, or -, with what `rm_attest` gave: as it is, or in hexadecimal.
    """
    said = Statement(statement.read(), visible(statement.name))
    build = Manifest(manifest)
    if not (key := read_device_key(device) if device else build.key):
        hint = "give --device, with the device.pub from `ringmaster enrol` or `run --state`"
        raise UsageError(f"the build of {manifest} has no attestation key", hint)
    expected = Expected(
        key, "device" if device else "build", build.parts, [*map(_hash_of, updates)]
    )
    objections = list(expected.objections(said, nonce, enclave))
    if form == "json":
        claims = {key: getattr(said, key) for key in ("enclave", "enclave_sha256", "system_sha256")}
        click.echo(json.dumps({"ok": not objections, "objections": objections, **claims}, indent=2))
    else:
        program = "that update" if updates else "this build's program"
        verified = f"verified: `{said.enclave}` runs {program}, in this build's system"
        for line in [f"refused: {each}" for each in objections] or [verified]:
            click.echo(visible(line))
    sys.exit(1 if objections else 0)
