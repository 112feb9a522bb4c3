"""The arguments and options that several commands share."""

import math
import os
from collections.abc import Callable, Iterable, Sized
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from ringmaster import compiler
from ringmaster.base.diagnostics import BadInput, Diagnostic
from ringmaster.base.errors import Rejected, UsageError
from ringmaster.base.text import suggest, visible
from ringmaster.base.units import DURATION, NANOSECONDS
from ringmaster.model.system import BASE
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan

DEFAULT_FILE = "system.yaml"

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
ANY_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

LONGEST_RUN = 3600 * NANOSECONDS

Command = Callable[..., None]


def nanoseconds(text: str) -> int:
    try:
        return math.ceil(DURATION.parse(text))
    except BadInput as error:
        raise click.BadParameter(f"{error}: write it as in `60s`") from None


def seconds(text: str) -> float:
    return nanoseconds(text) / NANOSECONDS


def name_and_path(text: str, advice: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise click.BadParameter(advice)
    # Unlike Path's own, this leaves the name of a user who doesn't exist as it is.
    return name, Path(os.path.expanduser(path))  # noqa: PTH111


def key_file(text: str) -> Path:
    """What isn't a file may be the key itself, and so is never shown."""
    if not os.path.exists(text) or os.path.isdir(text):  # noqa: PTH110, PTH112
        raise click.BadParameter("it must be the path of a key's file, and names none")
    return Path(text)


def _one_variant(_context: object, _option: object, names: tuple[str, ...]) -> str | None:
    if len(names) > 1:
        raise click.BadParameter("give one; without it, `check` covers them all")
    return names[0] if names else None


file_argument = click.argument("file", type=FILE, default=DEFAULT_FILE)
variant = click.option(
    "--variant",
    metavar="NAME",
    multiple=True,
    callback=_one_variant,
    help="One product of the description: `base`, or a name under `variants`.",
)
lock = click.option(
    "--lock",
    type=ANY_FILE,
    help="The lock file to honour or write.  [default: FILE, ending in .lock]",
)
timeout = click.option(
    "--timeout",
    metavar="TIME",
    type=seconds,
    help="Give up this long after the machine starts.  [default: by the scenarios' length]",
)
serial = click.option(
    "--serial",
    "port",
    metavar="PORT",
    help="Use the board itself, whose secure console is on this serial port, and not QEMU.",
)
json_copy = click.option(
    "--json", "json_file", type=ANY_FILE, help="Also write the JSON to this file."
)
device_input = click.option(
    "--input",
    "input_files",
    metavar="UART=FILE",
    multiple=True,
    type=lambda text: name_and_path(text, "write it as `uart1=commands.bin`"),
    help="What an enclave's UART receives, again and again.  [default: the line `drill`]",
)
verbose = click.option("--verbose", is_flag=True, help="Show both consoles on standard error.")


def check_run(
    duration: int | None, inputs: Sized, port: str | None, results: Iterable[Path]
) -> None:
    """The options that `drill` and `profile` share."""
    if duration is not None and not 10**6 <= duration <= LONGEST_RUN:
        raise click.BadParameter("it must be from 1ms to 3600s", param_hint="--duration")
    if inputs and port:
        raise click.UsageError(
            "with --serial, devices get only what is wired to them, and no --input"
        )
    for path in (path for path in results if not path.parent.is_dir()):
        raise UsageError(visible(f"there is no folder {path.parent} to write {path.name} in"))


def output(about: str, kind: click.Path = FOLDER, **settings: Any) -> Callable[[Command], Command]:
    return click.option("-o", "--output", type=kind, help=about, **settings)


def output_format(*forms: str) -> Callable[[Command], Command]:
    """The first is the default."""
    choice, about = click.Choice(forms), "How to print the result."
    return click.option(
        "--format", "form", type=choice, default=forms[0], show_default=True, help=about
    )


def with_kas(command: Command) -> Command:
    switch = click.option(
        "--kas", "uses_kas", is_flag=True, help="Build with `kas build`, and boot Yocto's image."
    )
    configs = click.option(
        "--kas-config",
        "kas_configs",
        metavar="FILE",
        type=FILE,
        multiple=True,
        help="A kas file to merge over the output's. It implies --kas.",
    )
    return switch(configs(command))


def building(command: Command) -> Command:
    folder = output("The folder to write.  [default: build/NAME[-VARIANT]]")
    key_option = partial(click.option, metavar="FILE", type=key_file, show_envvar=True)
    key = key_option(
        "--signing-key",
        "key",
        shell_complete=lambda _, __, typed: [CompletionItem(typed, type="file")],
        envvar="RINGMASTER_SIGNING_KEY",
        help="An RSA key, in PEM form, to sign the firmware with for trusted board boot.",
    )
    attestation_key = key_option(
        "--attestation-key",
        envvar="RINGMASTER_ATTESTATION_KEY",
        help="A P-256 key, in PEM form, for the firmware to attest with in place of each device's.",
    )
    return file_argument(variant(folder(lock(key(attestation_key(command))))))


def reporting(command: Command) -> Command:
    form = output_format("text", "json", "sarif")
    strict = click.option("--strict", is_flag=True, help="Fail on warnings too.")
    every_budget = click.option(
        "--largest-budgets",
        "every_budget",
        is_flag=True,
        help="Search for the largest budgets on cores with over 32 tasks too. It can take minutes.",
    )
    return variant(form(strict(every_budget(command))))


def accepted_plan(file: Path, variant: str | None, despite_timing: bool = False) -> Plan:
    """Of the product that those name. Warnings go to standard error."""
    verdict = compiler.check(file, BASE if variant is None else variant)
    if despite_timing:
        verdict = compiler.despite_timing(verdict)
    plan = compiler.make_plan(verdict)
    echo_diagnostics(verdict.diagnostics)
    return plan


def echo_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    for each in diagnostics:
        say(each.as_text() + "\n")


def chosen_enclave(plan: Plan, name: str | None, how: str) -> EnclavePlan:
    """A system's only enclave needn't be named."""
    enclaves = {each.name: each for each in plan.enclaves}
    if not enclaves:
        raise UsageError(visible(f"{plan.path} has no enclave"))
    if name is None and len(enclaves) > 1:
        raise UsageError(f"there are several enclaves: name one {how}", suggest("", enclaves))
    if name is not None and name not in enclaves:
        raise UsageError(visible(f"{plan.path} has no enclave `{name}`"), suggest(name, enclaves))
    return enclaves[name] if name else plan.enclaves[0]


def output_and_lock(
    plan: Plan, output: Path | None, lock: Path | None, suffix: str = ""
) -> tuple[Path, Path]:
    return output or Path("build", plan.product + suffix), lock or plan.path.with_suffix(".lock")


def say(text: str | bytes) -> None:
    click.echo(text, err=True, nl=isinstance(text, str))


def accepted_plans(file: Path) -> list[Plan]:
    """Of every variant."""
    if not (verdict := compiler.check(file)).ok:
        raise Rejected(verdict.diagnostics)
    return [compiler.make_plan(each) for each in verdict.products.values()]
