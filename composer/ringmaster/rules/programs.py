"""Each enclave's name, source and way of starting."""

import re
from collections.abc import Iterable, Iterator

from ringmaster.diagnostics import Diagnostic, Rule, listed
from ringmaster.load.node import NULLS
from ringmaster.load.sources import BadSource
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project, slug
from ringmaster.model.system import Enclave
from ringmaster.rules.footprint import MAX_ARGUMENT_BYTES, MAX_ENCLAVES, argument_bytes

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
SEED_MISSING = Rule(
    "seed-missing",
    "An enclave has `attest: true`, on a board that gives the secure OS no random seed.",
    "Each signature needs random bytes, so `rm_attest` would always fail.",
    "have the board's firmware supply a seed, and say so with `firmware.renews_seed`",
)
RUNTIME_UNAVAILABLE = Rule(
    "runtime-unavailable",
    "An enclave asks for a runtime that its release of Ringmaster lacks.",
    "This release has both `ring` and `posix`, so only an older one reports it.",
    "upgrade Ringmaster",
)
LIBRARIES_UNUSABLE = Rule(
    "libraries-unusable",
    "An enclave has `libraries`, and is not a `posix` program with a `source`.",
    "They need the C library, and Ringmaster links them only into a program that it compiles.",
    "add `runtime: posix`; for a `binary` or a `recipe`, remove the key, and link them there",
    "enclaves:\n  a: {libraries: [mbedtls]}",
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
    "A variable in `env` looks like a slip.",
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

# What sdk/posix/layer/process.c and sdk/lib/pool.c can read.
_SETTINGS = {
    "RINGMASTER_TIMEOUT_US": ("[0-9]+", "a whole number of microseconds with no unit, as `5000`"),
    "RINGMASTER_POOL_SIZE": ("[0-9]+(B|KiB|MiB)?", "a whole number of B, KiB or MiB, as `64KiB`"),
    "RINGMASTER_CALENDAR": ("linux", "`linux`"),
    "RINGMASTER_AES": ("tables", "`tables`"),
}


def names_stay_distinct(project: Project) -> Iterator[Diagnostic]:
    return collisions(project, "enclaves", project.system.enclaves)


def collisions(project: Project, key: str, all_names: Iterable[str]) -> Iterator[Diagnostic]:
    names_with: dict[str, list[str]] = {}
    for name in all_names:
        names_with.setdefault(slug(name), []).append(name)
    for common, names in names_with.items():
        # A name that isn't ASCII has been refused, and would collide with any of its length.
        if names[1:] and all(name.isascii() for name in names):
            yield NAMES_COLLIDE(
                f"{listed(names)} become `{common}` in file and recipe names",
                *(project.system_tree.key_label(key, name) for name in reversed(names)),
            )


def names_are_not_ours(project: Project) -> Iterator[Diagnostic]:
    with where_known:
        if project.system.name.lower() == "ringmaster":
            message = "`meta-ringmaster` is also the layer that every system builds on"
            yield NAME_RESERVED(message, project.system_tree.label("name"))
    for name, enclave in project.system.enclaves.items():
        with where_known:
            if name.lower() == "proxy" and enclave.shared_memory:
                message = "its launcher would have the name of the program `ringmaster-proxy`"
                yield NAME_RESERVED(message, project.system_tree.key_label("enclaves", name))


def enclaves_are_not_null(project: Project) -> Iterator[Diagnostic]:
    if (node := project.system_tree.child("enclaves")) and node.value in NULLS:
        yield ENCLAVES_NULL("this leaves the system no enclave", node.label())


def enclaves_fit_the_tables(project: Project) -> Iterator[Diagnostic]:
    if (count := len(project.system.enclaves)) > MAX_ENCLAVES:
        message = f"there are {count} enclaves, and the secure OS holds {MAX_ENCLAVES}"
        yield TOO_MANY_ENCLAVES(message, project.system_tree.label("enclaves"))


def sources_can_be_copied(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            try:
                if enclave.source:
                    project.sources(name)
            except BadSource as fault:
                yield fault.at(project.system_tree.label("enclaves", name, "source"))


def libraries_can_be_linked(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            if not enclave.libraries:
                continue
            at = project.system_tree.label("enclaves", name, "libraries")
            if not enclave.source:
                remedy = "remove `libraries`, and link them in the program's own build"
                yield LIBRARIES_UNUSABLE(f"`{name}` has no `source` to link", at, help=remedy)
            elif enclave.runtime != "posix":
                message = f"`{name}` is a `ring` program, and `libraries` need the C library"
                yield LIBRARIES_UNUSABLE(message, at, help="add `runtime: posix`")


def proxy_start_has_a_proxy(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            if enclave.start == "proxy" and enclave.shared_memory is None:
                at = project.system_tree.label("enclaves", name, "start")
                yield START_NEEDS_PROXY(f"`{name}` has no proxy to start it", at)


def variables_are_meant(project: Project) -> Iterator[Diagnostic]:
    for name in project.system.enclaves:
        variables = project.system_tree.find("enclaves", name).child("env")
        entries = variables.value if variables and isinstance(variables.value, dict) else {}
        for key, node in entries.items():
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
                    at = project.system_tree.label("enclaves", name, "env", key)
                    yield VARIABLE_SUSPECT(message, at, help=f"write {form}")


def arguments_fit(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            keys = [key for key in ("args", "env", "secrets") if getattr(enclave, key)]
            if keys and (size := argument_bytes(name, enclave)) > MAX_ARGUMENT_BYTES:
                yield ARGUMENTS_TOO_LONG(
                    f"`args` and `env` take {size} bytes, and the limit is {MAX_ARGUMENT_BYTES}",
                    *(project.system_tree.label("enclaves", name, key) for key in keys),
                )


def statements_can_be_signed(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            if enclave.attest and not project.board.has_fresh_seed:
                at = project.system_tree.label("enclaves", name, "attest")
                message = f"{project.board_name} has no random seed for `{name}` to sign with"
                yield SEED_MISSING(message, at, *project.board_labels("firmware"))


RULES = (
    statements_can_be_signed,
    names_stay_distinct,
    names_are_not_ours,
    enclaves_are_not_null,
    enclaves_fit_the_tables,
    sources_can_be_copied,
    libraries_can_be_linked,
    proxy_start_has_a_proxy,
    variables_are_meant,
    arguments_fit,
)
