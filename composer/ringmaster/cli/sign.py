from pathlib import Path

import click

from ringmaster.backends.compose import IMAGE
from ringmaster.backends.quick_image.image import build_program
from ringmaster.backends.quick_image.signing import read_p256_key
from ringmaster.base.diagnostics import BadInput, has_errors
from ringmaster.base.errors import Rejected, RingmasterError, UsageError
from ringmaster.base.output import replace_file
from ringmaster.base.text import visible
from ringmaster.checks.binaries import misfits
from ringmaster.cli import options
from ringmaster.features.updates import Updatable, UpdateTables
from ringmaster.model.vault import LAST_VERSION
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan
from ringmaster.project.binaries import read_binary
from ringmaster.tools.update_file import UpdateFile
from ringmaster.tools.verify import Manifest


def _linked_program(enclave: EnclavePlan, path: Path) -> bytes:
    try:
        program = read_binary(path)
    except BadInput as problem:
        raise RingmasterError(visible(str(problem)), problem.remedy) from None
    found = list(misfits(enclave.room, enclave.runtime, enclave.accepted_calls, program))
    if has_errors(found):
        raise Rejected(found)
    options.echo_diagnostics(found)
    return program.stripped


def _built_program(plan: Plan, enclave: EnclavePlan, version: int, lock: Path | None) -> bytes:
    folder, lock = options.output_and_lock(plan, None, lock, ".update")
    code, with_symbols = build_program(plan, enclave, folder, lock)
    kept = folder.with_suffix(f".{enclave.slug}-{version}")
    (symbols := kept / IMAGE / "enclaves").mkdir(parents=True, exist_ok=True)
    replace_file(symbols / f"{enclave.slug}.elf", with_symbols)
    options.say(visible(f"keep {kept}: `ringmaster backtrace -o` finds this version's lines there"))
    return code


def _require_deployed(name: str, own: Updatable, manifest: Path) -> None:
    if not (deployed := Manifest(manifest).update_of(name)):
        raise RingmasterError(visible(f"in the build of {manifest}, `{name}` takes no updates"))
    if deployed != own.record:
        message = visible(f"the description of `{name}` is not the one that {manifest} has")
        raise RingmasterError(message, "sign with the deployed description, or ship new firmware")


@click.command()
@options.file_argument
@options.variant
@click.option("--enclave", metavar="NAME", help="The one to update, if several have `update`.")
@click.option(
    "--version",
    type=click.IntRange(1, LAST_VERSION),
    required=True,
    help="Higher than any that you have signed for it.",
)
@click.option(
    "--key",
    metavar="FILE",
    type=options.key_file,
    required=True,
    envvar="RINGMASTER_UPDATE_KEY",
    show_envvar=True,
    help="The maker's private P-256 key, in PEM form.",
)
@click.option(
    "--program",
    type=options.FILE,
    help="A linked program to sign.  [default: build its `source` or `binary`]",
)
@click.option(
    "--manifest",
    type=options.FILE,
    help="Refuse unless the enclave's description is as in this build, which is deployed.",
)
@options.output("The file to write.  [default: NAME-VERSION.update]", options.ANY_FILE)
@options.lock
def sign(
    file: Path,
    variant: str | None,
    enclave: str | None,
    version: int,
    key: Path,
    program: Path | None,
    manifest: Path | None,
    output: Path | None,
    lock: Path | None,
) -> None:
    """Sign a new program for an enclave, so that deployed firmware runs it.

    FILE is the description that the firmware was built from.
    """
    plan = options.accepted_plan(file, variant)
    updatable = plan.tables(UpdateTables).enclaves
    only = next(iter(updatable)) if len(updatable) == 1 else None
    chosen = options.chosen_enclave(plan, enclave or only, "with --enclave")
    if not (own := updatable.get(name := chosen.name)):
        raise UsageError(f"`{name}` has no `update`", "that needs new firmware, with the key in it")
    if version <= own.version:
        raise UsageError(f"the image has version {own.version} of `{name}`", "give a higher one")
    private = read_p256_key(key)
    numbers = private.public_key().public_numbers()
    if numbers.x.to_bytes(32) + numbers.y.to_bytes(32) != own.key:
        raise UsageError(visible(f"{key} is not the key that `update.key` of `{name}` names"))
    if manifest:
        _require_deployed(name, own, manifest)
    if program:
        code = _linked_program(chosen, program)
    else:
        code = _built_program(plan, chosen, version, lock)
    output = output or Path(f"{chosen.slug}-{version}.update")
    replace_file(output, UpdateFile(code, own.target, version).signed_by(private))
    click.echo(visible(f"signed {output}, for /var/lib/ringmaster/updates/{name}/"))
