"""Secrets stay among those that may hold them, and what is trusted hears only the trusted."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ringmaster.diagnostics import Diagnostic, Label, Rule, listed, nearest, suggest
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.rules.devices import UNKNOWN_DEVICE
from ringmaster.rules.flow_graph import LINUX, FlowGraph, Place, Way

_MOST_SHOWN = 100

SECRET_LEAKS = Rule(
    "secret-leaks",
    "A secret can reach Linux, or something whose `secrecy` lacks it.",
    "Data flows along channels, and both ways between an enclave and its devices, its parent and, "
    "with `shared_memory`, Linux. An enclave or channel with no `secrecy` passes on what it gets.",
    "cut the path, add the tag to the last one's `secrecy`, or let an enclave `declassify` it",
    "enclaves:\n  a: {secrecy: [key], shared_memory: 16KiB}",
)
UNTRUSTED_INPUT = Rule(
    "untrusted-input",
    "Something with an `integrity` tag can be reached from something without it.",
    "Linux has no tag, and nor has a device or an enclave that is given none. A channel with no "
    "`integrity` has the tags that all its senders have.",
    "cut the path, or let an enclave that checks its input `endorse` the tag",
    "enclaves:\n  a: {integrity: [flight], shared_memory: 16KiB}",
)
RIGHT_UNUSED = Rule(
    "right-unused",
    "`declassify` or `endorse` names a tag that no label has.",
    "It allows nothing, and may be a misspelling or a leftover.",
    "correct it, or remove it",
    "enclaves:\n  a: {declassify: [key]}",
    severity="warning",
)


def labelled_devices_exist(project: Project) -> Iterator[Diagnostic]:
    for name in project.system.labels.devices:
        if name not in project.board.devices:
            yield UNKNOWN_DEVICE(
                f"{project.board_name} has no device `{name}`",
                project.system_tree.key_label("labels", "devices", name),
                help=suggest(name, project.board.devices),
            )


def flows_are_allowed(project: Project) -> Iterator[Diagnostic]:
    graph = FlowGraph(project)
    with where_known:
        if project.system.labels.devices.keys() - project.board.devices.keys():
            return  # the label that is misspelt may be the one that is missed
    for way, tags in islice(graph.secrets().leaks.items(), _MOST_SHOWN):
        origin, end = way[0].source, way[-1].target
        remedies = [f"add {listed(tags)} to the `secrecy` of {end}"] * (end != LINUX)
        if last := next((e.source for e in way[::-1] if e.source.kind == "enclave"), None):
            remedies.append(f"if {last} lets none of it out, give it `declassify: {_list(tags)}`")
        message = f"the secret {listed(tags)} of {origin} can reach {end}"
        marked = project.system_tree.label(
            *graph.marks_of(origin).path, "secrecy", text="the label"
        )
        yield _fault(SECRET_LEAKS, message, way, tags, marked, remedies)
    for way, tags in islice(graph.taints(), _MOST_SHOWN):
        origin, end = way[0].source, way[-1].target
        remedies = [f"add {listed(tags)} to the `integrity` of {origin}"] * (origin != LINUX)
        if last := next((e.target for e in way if e.target.kind == "enclave"), None):
            remedies.append(f"if {last} checks its input, give it `endorse: {_list(tags)}`")
        message = f"{origin} lacks the integrity {listed(tags)}, and can reach {end}"
        marked = project.system_tree.label(*graph.marks_of(end).path, "integrity", text="the label")
        yield _fault(UNTRUSTED_INPUT, message, way, tags, marked, remedies)


def _list(tags: list[str]) -> str:
    return f"[{', '.join(tags)}]"


def _fault(
    rule: Rule, message: str, way: Way, tags: list[str], marked: Label, remedies: list[str]
) -> Diagnostic:
    places: list[Place] = [way[0].source, *(edge.target for edge in way)]
    *earlier, last = (Label(edge.at.span, f"from {edge.source} to {edge.target}") for edge in way)
    fault = rule(
        message,
        last,
        marked,
        *earlier,
        help="; or ".join(["cut the path", *remedies]),
        notes=[f"the path: {' -> '.join(map(str, places))}"],
    )
    return replace(fault, details={"tags": tags, "path": [each._asdict() for each in places]})


def rights_apply(project: Project) -> Iterator[Diagnostic]:
    marks = FlowGraph(project).marks.values()
    for right, key in (("declassify", "secrecy"), ("endorse", "integrity")):
        known = {tag for each in marks for tag in getattr(each, key) or ()}
        for name, enclave in project.system.enclaves.items():
            for position, tag in enumerate(getattr(enclave, right)):
                if tag not in known:
                    close = nearest(tag, known)
                    yield RIGHT_UNUSED(
                        f"no `{key}` has the tag `{tag}`",
                        project.system_tree.label("enclaves", name, right, position),
                        help=f"did you mean `{close}`?" if close else "",
                    )


RULES = (labelled_devices_exist, flows_are_allowed, rights_apply)
