"""The user's own programs in Linux."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ringmaster.analysis.core import Analysis, Entry, derived
from ringmaster.analysis.rootfs import service_command, service_program, service_script
from ringmaster.analysis.services import services
from ringmaster.base.diagnostics import BadInput, Label, Rule
from ringmaster.base.output import File
from ringmaster.base.text import did_you_mean, listed, slug
from ringmaster.checks.programs import LIBRARIES_UNUSABLE, NAMES_COLLIDE
from ringmaster.checks.proxies import GROUPS
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.linux_side import Service, normal_path
from ringmaster.model.rules import BAD_NAME
from ringmaster.platform.languages import language_of
from ringmaster.platform.languages.c import C
from ringmaster.project.linux_programs import MACHINE, needs_of

BAD_COMMAND = Rule(
    "bad-command",
    "Linux can't run a service's `command`.",
    "It is a list, which starts with a whole path or a bare name. A program from `linux.files` "
    "must be executable, and be a script with a `#!` line or a program for AArch64.",
    "write it as in `[/usr/bin/ui, --fullscreen]`",
    "linux:\n  services:\n    ui: {command: []}",
)
SERVICE_INCOMPLETE = Rule(
    "service-incomplete",
    "The quick image lacks a service's program, its interpreter or one of its libraries.",
    "That image has busybox, in /bin, and `linux.files`. It has no C library. If `linux.packages` "
    "lists anything, the service is taken to be for Yocto's image, and this is not checked.",
    "link it with `-static`, or add what it needs to `linux.files`",
    "linux:\n  services:\n    ui: {command: [/usr/bin/ui]}",
    severity="warning",
)
SERVICE_NOT_C = Rule(
    "service-not-c",
    "A service's `source` has C++ or Rust.",
    "Ringmaster builds only C for Linux.",
    "build it yourself, and add it through `linux.files` or `linux.packages`",
)

_PATH = ("/bin", "/usr/bin")
_LIBRARY_PATH = tuple(f"{a}/lib{b}" for a in ("", "/usr") for b in ("/aarch64-linux-gnu", ""))
_OURS = ("/usr/bin/ringmaster-status",)
_NOT_IN_BUSYBOX = ("bash", "dash", "zsh", "perl", "python", "python3", "node", "java", "systemctl")


@derived
def _image_files(analysis: Analysis) -> dict[str, File]:
    files: dict[str, File] = {}
    for destination in analysis.system.linux.files:
        with suppress(BadInput):  # the check of that entry says so
            files |= analysis.image_files(destination)
    return files


@check(ALL)
def scripts_have_their_own_names(analysis: Analysis) -> Findings:
    tree = analysis.system_tree
    names = analysis.system.enclaves
    taken = {f"ringmaster-{slug(name)}": tree.key_label("enclaves", name) for name in names}
    for each in services(analysis):
        script, at = service_script(each.name), each.key_label()
        if (first := taken.setdefault(script, at)) != at:
            yield NAMES_COLLIDE(f"two init scripts would be called `{script}`", at, first)


@check(ALL, each=services)
def user_is_not_a_group(_: Analysis, service: Entry[Service]) -> Findings:
    if service.settings.user in GROUPS:
        message = f"`{service.settings.user}` is one of Linux's groups"
        yield BAD_NAME(message, service.label("user"), help="choose another name")


@check(ALL, each=services)
def source_can_be_built(analysis: Analysis, service: Entry[Service]) -> Findings:
    if not service.settings.source:
        if service.settings.libraries:
            message = f"`{service.name}` has no `source` to link"
            remedy = "remove `libraries`, and link them in the program's own build"
            yield LIBRARIES_UNUSABLE(message, service.label("libraries"), help=remedy)
        return
    try:
        sources = analysis.service_sources(service.name)
    except BadInput as problem:
        yield problem.at(service.label("source"))
        return
    if language_of(sources.compiled, bool(sources.package)) is not C:
        yield SERVICE_NOT_C(f"`{service.name}` is not all in C", service.label("source"))


@check(ALL, each=services)
def command_can_be_run(analysis: Analysis, service: Entry[Service]) -> Findings:
    named = analysis.system.linux.services
    command = service_command(service.name, named)
    if not (service.settings.command or service.settings.source) or not command[0]:
        yield BAD_COMMAND(f"`{service.name}` has no program", service.label("command"))
        return
    if any(each.source and command[0] == service_program(n) for n, each in named.items()):
        return
    word, at, files = command[0], service.label("command", 0), _image_files(analysis)
    paths = [normal_path(word)] if "/" in word else [f"{folder}/{word}" for folder in _PATH]
    path = next((each for each in paths if each in files or each in _OURS), paths[0])
    if " " in word and path not in files:
        remedy = f"give each word an entry: `[{', '.join(map(shlex.quote, word.split()))}]`"
        yield BAD_COMMAND("no shell splits a command at its spaces", at, help=remedy)
    elif "=" in word or word[0] == "-" or ("/" in word and word[0] != "/"):
        remedy = "start with the program's whole path, and put variables under `env`"
        yield BAD_COMMAND(f"`{word}` can't name a program", at, help=remedy)
    elif path in files and not files[path].executable:
        yield BAD_COMMAND(
            f"{path} is not executable", at, help="`chmod +x` the file that is copied there"
        )
    elif path in files:
        yield from _unmet_needs(analysis, service, path, at)
    elif not _is_built_in(path) and not analysis.system.linux.packages:
        remedy = (
            did_you_mean(path, files) or "add it to `linux.files`; busybox's programs are in /bin"
        )
        yield SERVICE_INCOMPLETE(f"the quick image has no {word}", at, help=remedy)


def _is_built_in(path: str) -> bool:
    folder, name = posixpath.split(path)
    return path in _OURS or (folder == "/bin" and name not in _NOT_IN_BUSYBOX)


def _unmet_needs(analysis: Analysis, service: Entry[Service], path: str, at: Label) -> Findings:
    files = _image_files(analysis)
    if not (needs := needs_of(path, files[path].read())):
        remedy = "start a script with `#!/bin/sh`, and save it with no byte order mark"
        yield BAD_COMMAND(f"{path} is neither a program nor a script", at, help=remedy)
    elif needs.machine != MACHINE:
        message = f"{path} is a program for {needs.machine.removeprefix('EM_').lower()}"
        yield BAD_COMMAND(message, at, help="compile it with aarch64-linux-gnu-gcc")
    elif needs.interpreter.endswith("\r"):
        yield BAD_COMMAND(f"{path} has Windows' line ends", at, help="save it with Unix's")
    elif not analysis.system.linux.packages:
        folders = filter(None, service.settings.env.get("LD_LIBRARY_PATH", "").split(":"))
        if lacking := list(dict.fromkeys(_lacking(path, files, (*folders, *_LIBRARY_PATH)))):
            yield SERVICE_INCOMPLETE(
                f"the quick image lacks {listed(lacking)}, which {path} needs", at
            )


def _lacking(program: str, files: Mapping[str, File], folders: tuple[str, ...]) -> Iterator[str]:
    """Of the program, and of each library that it brings in."""
    found = [program]
    for path in found:
        if not (needs := needs_of(path, files[path].read())):
            continue
        wanted = {
            name: [normal_path(posixpath.join(f, name)) for f in (*needs.search_path, *folders)]
            for name in (*filter(None, [needs.interpreter]), *needs.libraries)
        }
        for name, places in wanted.items():
            if not (place := next((each for each in places if each in files), None)):
                yield from () if _is_built_in(name) else (name,)
            elif place not in found:
                found.append(place)
