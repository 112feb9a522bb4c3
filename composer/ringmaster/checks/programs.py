"""Each enclave's name, source and way of starting."""

import re
from collections.abc import Iterable

from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.analysis.programs import argument_bytes
from ringmaster.base.diagnostics import BadInput, Rule
from ringmaster.base.limits import MAX_ARGUMENT_BYTES, MAX_ENCLAVES
from ringmaster.base.text import listed, slug
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.system import Enclave
from ringmaster.platform.libraries import LIBRARIES
from ringmaster.project.sources import search_name
from ringmaster.syntax.node import NULLS

NAMES_COLLIDE = Rule(
    "names-collide",
    "Two names of enclaves, variants or layers become the same in file and recipe names.",
    "Those are in lower case, with `-` for each symbol, so one would overwrite the other.",
    "rename one, so that they differ in a letter or a digit",
    "enclaves:\n  a_b: {}\n  A-b: {}",
)
NAME_RESERVED = Rule(
    "name-reserved",
    "A name makes a layer or a launcher that has the name of one of Ringmaster's own parts.",
    "A system called `ringmaster` gets a second `meta-ringmaster`, and an enclave called `proxy` a "
    "launcher called `ringmaster-proxy`. They build, but tools that go by name mix them up.",
    "choose another name",
    "name: ringmaster",
    severity="warning",
)
TOO_MANY_ENCLAVES = Rule(
    "too-many-enclaves",
    f"A system has more than {MAX_ENCLAVES} enclaves.",
    "Each needs an address-space ID, and those have 8 bits. `schedule` has no such limit.",
    "join or remove some",
)
LIBRARIES_UNUSABLE = Rule(
    "libraries-unusable",
    "An enclave has `libraries` and no `source`, or one that needs the C library and has none.",
    "Ringmaster adds them only to a program that it compiles. Only `posix` has a C library.",
    "add `runtime: posix`; for a `binary` or a `recipe`, remove the key, and link them there",
    "enclaves:\n  a: {libraries: [mbedtls]}",
)
SOURCE_KEY_UNUSED = Rule(
    "source-key-unused",
    "An enclave has `cflags`, `include_paths` or `exclude`, and no `source`.",
    "They apply only to a program that Ringmaster compiles.",
    "remove the key, and set this in the program's own build",
    "enclaves:\n  a: {source: null, recipe: own, cflags: [-O3]}",
)
EXCLUDE_UNUSED = Rule(
    "exclude-unused",
    "An entry of `exclude` matches nothing.",
    "What it was meant to leave out would be compiled. An entry is a path that starts inside "
    "`source`, in which `*` stands for any text, with or without a `/`.",
    "correct it, or remove it",
    "enclaves:\n  a: {exclude: [tsets]}",
    severity="warning",
)
START_NEEDS_PROXY = Rule(
    "start-needs-proxy",
    "An enclave is to be started by a proxy that it doesn't have.",
    "Only an enclave with `shared_memory` has a proxy, so this one would never start.",
    "give it `shared_memory`, or use `start: boot`",
    "enclaves:\n  a: {start: proxy}",
)
ARGUMENTS_TOO_LONG = Rule(
    "arguments-too-long",
    f"An enclave's `args` and `env` take more than {MAX_ARGUMENT_BYTES} bytes.",
    "They are copied to the top page of its stack.",
    "shorten them: each entry, and the enclave's name, costs its length and 9 bytes more, and "
    "the lists' ends cost 16",
)
VARIABLE_SUSPECT = Rule(
    "variable-suspect",
    "A variable in `env` looks like a mistake.",
    "What follows a comma between braces becomes a variable, and so does a colon with no space "
    "after it. The libraries ignore a value of "
    "`RINGMASTER_TIMEOUT_US`, `RINGMASTER_POOL_SIZE` or `RINGMASTER_CALENDAR` that they can't "
    "read.",
    "correct it or, if it is meant, put its name in quotes",
    "enclaves:\n  a:\n    env: {PINS: 1, 2}",
    severity="warning",
)
KEY_IN_ENV = Rule(
    "key-in-env",
    "One of an enclave's keys stands under `env`.",
    "Indented too far, it would be only a variable, and the enclave would silently go without it.",
    "indent it less or, if a variable is meant, put its name in quotes",
    "enclaves:\n  a:\n    env:\n      on_fault: restart",
)
ENCLAVES_NULL = Rule(
    "enclaves-null",
    "`enclaves` is `null`.",
    "That would drop every enclave that the includes or the base have, and leave nothing to check.",
    "remove one by its name; if none is meant, write `enclaves: !remove` or leave the key out",
    "enclaves: null",
)

# What sdk/posix/layer/syscalls/process.c and sdk/lib/pool.c can read.
_SETTINGS = {
    "RINGMASTER_TIMEOUT_US": ("[0-9]+", "a whole number of microseconds with no unit, as `5000`"),
    "RINGMASTER_POOL_SIZE": ("[0-9]+(B|KiB|MiB)?", "a whole number of B, KiB or MiB, as `64KiB`"),
    "RINGMASTER_CALENDAR": ("linux", "`linux`"),
    "RINGMASTER_AES": ("tables", "`tables`"),
}


@check(ALL)
def names_stay_distinct(analysis: Analysis) -> Findings:
    return collisions(analysis, "enclaves", analysis.system.enclaves)


def collisions(analysis: Analysis, key: str, all_names: Iterable[str]) -> Findings:
    names_with: dict[str, list[str]] = {}
    for name in all_names:
        names_with.setdefault(slug(name), []).append(name)
    for common, names in names_with.items():
        # A name that isn't ASCII has been refused, and would collide with any of its length.
        if names[1:] and all(name.isascii() for name in names):
            yield NAMES_COLLIDE(
                f"{listed(names)} become `{common}` in file and recipe names",
                *(analysis.system_tree.key_label(key, name) for name in reversed(names)),
            )


@check(ALL)
def system_name_is_not_ours(analysis: Analysis) -> Findings:
    if analysis.system.name.lower() == "ringmaster":
        message = "`meta-ringmaster` is also the layer that every system builds on"
        yield NAME_RESERVED(message, analysis.system_tree.label("name"))


@check(ALL, each=enclaves)
def enclave_name_is_not_ours(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    if enclave.name.lower() == "proxy" and enclave.settings.shared_memory:
        message = "its launcher would have the name of the program `ringmaster-proxy`"
        yield NAME_RESERVED(message, enclave.key_label())


@check(ALL)
def enclaves_are_not_null(analysis: Analysis) -> Findings:
    if (node := analysis.system_tree.child("enclaves")) and node.value in NULLS:
        yield ENCLAVES_NULL("this leaves the system no enclave", node.label())


@check(ALL)
def enclaves_fit_the_tables(analysis: Analysis) -> Findings:
    if (count := len(analysis.system.enclaves)) > MAX_ENCLAVES:
        message = f"there are {count} enclaves, and the secure OS holds {MAX_ENCLAVES}"
        yield TOO_MANY_ENCLAVES(message, analysis.system_tree.label("enclaves"))


@check(ALL, each=enclaves)
def sources_can_be_copied(analysis: Analysis, enclave: Entry[Enclave]) -> Findings:
    if not enclave.settings.source:
        return
    folder, at = analysis.path_at(*enclave.path, "source"), enclave.label("source")
    try:
        for index, path in enumerate(analysis.include_paths(enclave.name)):
            at = enclave.label("include_paths", index)
            search_name(folder, path)
        at = enclave.label("source")
        unused = analysis.sources(enclave.name).unused_patterns
    except BadInput as problem:
        yield problem.at(at)
        return
    for index, pattern in enumerate(enclave.settings.exclude):
        if pattern in unused:
            message = f"nothing in {folder} matches `{pattern}`"
            yield EXCLUDE_UNUSED(message, enclave.label("exclude", index))


@check(ALL, each=enclaves)
def source_keys_have_a_source(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    for key in ("cflags", "include_paths", "exclude"):
        if not enclave.settings.source and enclave.settings.if_known(key):
            message = f"`{enclave.name}` has no `source` for `{key}` to apply to"
            yield SOURCE_KEY_UNUSED(message, enclave.key_label(key))


@check(ALL, each=enclaves)
def libraries_can_be_linked(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    name, given, at = enclave.name, enclave.settings, enclave.label("libraries")
    if given.libraries and not given.source:
        remedy = "remove `libraries`, and link them in the program's own build"
        yield LIBRARIES_UNUSABLE(f"`{name}` has no `source` to link", at, help=remedy)
    elif (hosted := [e for e in given.libraries if LIBRARIES[e].needs_libc]) and (
        not given.runs_on.has_libc
    ):
        message = f"`{name}` is a `{given.runtime}` program, and `{hosted[0]}` needs the C library"
        yield LIBRARIES_UNUSABLE(message, at, help="add `runtime: posix`")


@check(ALL, each=enclaves)
def proxy_start_has_a_proxy(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    if enclave.settings.start == "proxy" and enclave.settings.shared_memory is None:
        message = f"`{enclave.name}` has no proxy to start it"
        yield START_NEEDS_PROXY(message, enclave.label("start"))


@check(ALL, each=enclaves)
def variables_are_meant(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    variables = enclave.tree.find(*enclave.path).child("env")
    if not variables or not isinstance(variables.value, dict):
        return
    for key, node in variables.value.items():
        at = node.key_label()
        typed = at.span.source[at.span.column - 1 :][: len(key) + 20]
        if not typed.startswith(key):
            continue  # it is in quotes
        if key in Enclave.model_fields:
            yield KEY_IN_ENV(f"here `{key}` is only a variable", at)
        elif node.value is None and not typed[len(key) :].lstrip().startswith(":"):
            remedy = "write `NAME: value`, with quotes around a value that has commas"
            yield VARIABLE_SUSPECT(f"`{key}` is read as an empty variable", at, help=remedy)
        elif key in _SETTINGS and node.value and isinstance(node.value, str):
            pattern, form = _SETTINGS[key]
            if not re.fullmatch(pattern, node.value):
                message = f"this value of `{key}` would be ignored"
                yield VARIABLE_SUSPECT(message, node.label(), help=f"write {form}")


@check(ALL, each=enclaves)
def arguments_fit(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    keys = [key for key in ("args", "env", "secrets") if getattr(enclave.settings, key)]
    if keys and (size := argument_bytes(enclave.name, enclave.settings)) > MAX_ARGUMENT_BYTES:
        message = f"`args` and `env` take {size} bytes, and the limit is {MAX_ARGUMENT_BYTES}"
        yield ARGUMENTS_TOO_LONG(message, *map(enclave.label, keys))
