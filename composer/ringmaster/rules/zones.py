"""`TZ` must mean to musl what it would mean on Linux."""

import re
from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic, Rule, nearest
from ringmaster.load.zones import zone_names, zone_rule
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.model.system import Enclave

TIME_ZONE_UNUSABLE = Rule(
    "time-zone-unusable",
    "A `posix` enclave's `TZ` would give the wrong local time.",
    "A named zone is compiled into the program, so it must exist, and the enclave needs a "
    "`source`. A rule with summer time must say when that starts and ends.",
    "name a zone such as `Europe/Berlin`, or give a whole rule: `CET-1CEST,M3.5.0,M10.5.0/3`",
    "enclaves:\n  a: {runtime: posix, memory: 1MiB, env: {TZ: CET-1CEST}}",
)

_NAME, _OFFSET = r"(?:[A-Za-z]{3,}|<[\w+-]{3,}>)", r"[+-]?\d+(?::\d+){0,2}"
_CHANGE = rf",(?:M\d+\.\d\.\d|J?\d+)(?:/{_OFFSET})?"
_WHOLE_RULE = re.compile(rf"|UTC|GMT|{_NAME}{_OFFSET}(?:{_NAME}(?:{_OFFSET})?{_CHANGE}{_CHANGE})?")
# musl takes even `EST5EDT` for a rule, unless a colon comes first.
_STARTS_AS_A_RULE = re.compile(rf"{_NAME}[\d+-]")


def named_zone(enclave: Enclave) -> str | None:
    """The one that musl will look for."""
    text = enclave.env.get("TZ", "") if enclave.runtime == "posix" else ""
    is_rule = _WHOLE_RULE.fullmatch(text) or _STARTS_AS_A_RULE.match(text)
    return None if is_rule else text.removeprefix(":")


def zones_are_usable(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            if enclave.runtime != "posix" or _WHOLE_RULE.fullmatch(enclave.env.get("TZ", "")):
                continue
            at = project.system_tree.label("enclaves", name, "env", "TZ")
            if (zone := named_zone(enclave)) is None:
                yield TIME_ZONE_UNUSABLE("this is not a whole rule", at)
            elif zone not in zone_names():
                close = nearest(zone, sorted(zone_names()))
                remedy = f"did you mean `{close}`?" if close else TIME_ZONE_UNUSABLE.remedy
                yield TIME_ZONE_UNUSABLE(f"there is no time zone `{zone}`", at, help=remedy)
            elif not enclave.source or enclave.recipe:
                message = f"Ringmaster doesn't compile `{name}`, so it can't add the zone"
                yield TIME_ZONE_UNUSABLE(message, at, help=f"write `TZ: '{zone_rule(zone)}'`")


RULES = (zones_are_usable,)
