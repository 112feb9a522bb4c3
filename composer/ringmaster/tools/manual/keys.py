"""The manual's list of every key, from the schemas. `make schemas` writes docs/reference.md."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from ringmaster.base.text import listed
from ringmaster.base.units import DURATION, FREQUENCY, PERCENTAGE, SIZE, Dimension
from ringmaster.model.board import Board
from ringmaster.model.fields import ADDRESS_LIMIT, NAME_PATTERN, Section
from ringmaster.model.system import System
from ringmaster.tools.manual.schemas import schema_of

Schema = dict[str, Any]

_QUANTITIES = {"time": DURATION, "size": SIZE, "frequency": FREQUENCY, "share": PERCENTAGE}
_TYPE_BY_PATTERN = {
    **{dimension.pattern: name for name, dimension in _QUANTITIES.items()},
    f"^{NAME_PATTERN}$": "name",
    r"^[^\x00]+$": "path",
    f"^auto$|{DURATION.pattern}": "time or `auto`",
    "^/": "path in Linux",
}
# Where the manual says more, by a key's path. NAME is an enclave.
_MORE = {
    "board": "boards.md",
    "include": "descriptions.md#includes",
    "scheduler": "timing.md#the-analysis",
    "signed": "supply-chain.md#signing",
    "variants": "variants.md",
    "linux.files": "linux.md#the-image",
    "linux.reserve": "timing.md#the-promise",
    "linux.may": "linux.md#power",
    "linux.disable": "stage2.md#what-gets-round-it",
    "linux.accept_risk": "stage2.md#what-gets-round-it",
    "isolation": "stage2.md",
    "controllers": "stage2.md#what-gets-round-it",
    "NAME.core": "timing.md#priorities-and-placement",
    "NAME.source": "enclaves.md#the-programs-environment",
    "NAME.cflags": "enclaves.md#flags-headers-and-files",
    "NAME.include_paths": "enclaves.md#flags-headers-and-files",
    "NAME.exclude": "enclaves.md#flags-headers-and-files",
    "NAME.binary": "descriptions.md#linked-programs",
    "NAME.recipe": "yocto.md#an-enclave-from-your-own-recipe",
    "NAME.runtime": "posix.md",
    "NAME.libraries": "posix.md#tls-and-cryptography",
    "NAME.memory": "descriptions.md#memory",
    "NAME.shared_memory": "descriptions.md#memory",
    "NAME.devices": "enclaves.md#devices",
    "NAME.interrupts": "enclaves.md#events-alarms-and-signals",
    "NAME.start": "linux.md#proxies",
    "NAME.on_fault": "enclaves.md#ending-and-restarting",
    "NAME.parent": "descriptions.md#children",
    "NAME.proxy": "linux.md#proxies",
    "NAME.proxy.operations": "linux.md#the-sandbox",
    "NAME.atomic": "tasks.md#atomic-sections",
    "NAME.attest": "supply-chain.md#attestation",
    "NAME.tasks": "tasks.md",
    "NAME.secrecy": "flows.md",
    "NAME.keys": "vault.md",
    "NAME.counters": "vault.md",
    "NAME.proxy.sealed": "sealed.md",
    "NAME.calls": "calls.md",
    "NAME.update": "updates.md",
    "vault": "vault.md#which-boards-have-one",
    "smmu": "stage2.md#the-smmu",
    "registers": "drivers.md#checked-registers",
    "regions": "regions.md",
    "networks": "networks.md",
    "frame_costs": "networks.md#your-own-nic",
    "channels": "channels.md",
    "chains": "channels.md#chains",
    "buses": "buses.md",
    "labels": "flows.md",
    "overheads": "timing.md#the-analysis",
    "qemu.round": "timing.md#the-instruction-clock",
}
_KINDS = {"InnerTask": "A task", "Labels": "The labels of a device or a path"}
_INTRODUCTION = """\
<!-- Made from the schemas by `make schemas`. Edit the model, and not this file. -->
# Reference

Every key of a [description](#a-description) and of a [board file](#a-board-file). A key with no
default may be left out, unless it is required. [Descriptions](descriptions.md) has the syntax, and
[Rules](rules.md) what `check` demands of the values together. `name → map` is a map from names of
your choice to maps."""


def reference() -> str:
    units = [(name, _units(each), f"`{each.example}`") for name, each in _QUANTITIES.items()]
    parts = [_INTRODUCTION, _table(("Type", "Units", "Example"), units)]
    parts += ["## A description", *_document(System, "")]
    parts += ["## A board file", *_document(Board, "A board's ")]
    return "\n\n".join(parts) + "\n"


def _units(dimension: Dimension) -> str:
    """The two micro signs look alike."""
    alike = {unicodedata.normalize("NFKC", unit): unit for unit in dimension.units if unit}
    return listed(list(alike.values()), "or")


def _document(model: type[Section], owner: str) -> Iterator[str]:
    """A table for each kind of map, headed by its path or, if it has several, by its name."""
    schema = schema_of(model)
    headings: dict[str, str] = {}

    def tables(section: Schema, path: str) -> Iterator[str]:
        rows, below = [], []
        for key, value in section["properties"].items():
            inner, place = _map_within(value, f"{path}.{key}".lstrip("."))
            if inner and inner not in headings:
                is_shared = json.dumps(schema).count(f'"{inner}"') > 1
                kind = inner.rpartition("/")[2]
                headings[inner] = (
                    _KINDS.get(kind, f"A {kind.lower()}") if is_shared else f"{owner}`{place}`"
                )
                below.append((inner, place))
            default = "**required**" if key in section.get("required", ()) else _default(value)
            rows.append((_key(key, path), _type(value, headings), default, value["description"]))
        yield _table(("Key", "Type", "Default", "Meaning"), rows)
        for name, place in below:
            yield f"### {headings[name]}"
            yield from tables(section_named(name), place)

    def section_named(name: str) -> Schema:
        section: Schema = schema["$defs"][name.rpartition("/")[2]]
        if name.endswith("/Variant"):  # its keys are judged as the base's, once they are merged
            return {"properties": {key: _change(key) for key in section["properties"]}}
        return section

    return tables(schema, "")


def _change(key: str) -> Schema:
    return {"title": "as above", "description": f"Merged over the base's `{key}`."}


def _map_within(value: Schema, path: str) -> tuple[str, str]:
    """The reference to the map that this key holds, if any, and the path of that map."""
    if "items" in value:
        return _map_within(value["items"], f"{path}[]")
    if "additionalProperties" in value:
        return _map_within(value["additionalProperties"], f"{path}.NAME")
    return value.get("$ref", ""), path


def _key(key: str, path: str) -> str:
    page = _MORE.get(f"{path}.{key}".lstrip(".").removeprefix("enclaves."))
    return f"[`{key}`]({page})" if page else f"`{key}`"


def _type(value: Schema, headings: dict[str, str]) -> str:
    match value:
        case {"$ref": name}:
            anchor = re.sub(r"[^\w ]", "", headings[name].lower()).replace(" ", "-")
            return f"[map](#{anchor})"
        case {"items": item}:
            return f"list: {_type(item, headings)}"
        case {"additionalProperties": item}:
            keys = _type(value.get("propertyNames", {}), headings)
            return f"{keys} → {_type(item, headings)}"
        case {"anyOf": choices}:
            return " or ".join(_type(each, headings) for each in choices)
        case {"enum": choices}:
            return listed(choices, "or")
        case {"const": only}:
            return f"`{only}`"
        case {"type": "boolean"}:
            return listed(["true", "false"], "or")
        case {"minimum": low, "maximum": high}:
            return "address" if high == ADDRESS_LIMIT - 1 else f"{low} to {high}"
        case {"title": title}:
            return str(title)
    return _TYPE_BY_PATTERN.get(value.get("pattern", ""), "text")


def _default(value: Schema) -> str:
    default = value.get("default")
    if default in (None, [], {}):
        return ""
    if quantity := _QUANTITIES.get(_type(value, {})):
        return f"`{quantity.show(default)}`"
    return f"`{str(default).lower() if isinstance(default, bool) else default}`"


def _table(head: tuple[str, ...], rows: list[Any]) -> str:
    lines = [f"| {' | '.join(row)} |".replace("|  |", "| |") for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])
