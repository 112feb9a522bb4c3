"""Secrets stay among those that may hold them, and what is trusted hears only the trusted."""

from dataclasses import replace
from functools import partial
from itertools import islice

from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.analysis.flows import Edge, Route, flow_graph
from ringmaster.analysis.services import services
from ringmaster.analysis.terms import LINUX_NODE, FlowNode
from ringmaster.base.diagnostics import Diagnostic, Label, Rule
from ringmaster.base.text import did_you_mean, listed, suggest
from ringmaster.checks.devices import UNKNOWN_DEVICE
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.model.linux_side import Service
from ringmaster.model.system import Enclave, NetworkServer
from ringmaster.model.unknown import known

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


def _is_program(analysis: Analysis, node: FlowNode) -> bool:
    """A network's server is not the user's, and can have no right."""
    if node.kind == "enclave":
        return not isinstance(analysis.system.enclaves.get(node.name), NetworkServer)
    return node.kind == "service"


@check(RESOURCES)
def labelled_devices_exist(analysis: Analysis) -> Findings:
    for name in analysis.system.labels.devices:
        if name not in analysis.board.devices:
            yield UNKNOWN_DEVICE(
                f"{analysis.board_name} has no device `{name}`",
                analysis.system_tree.key_label("labels", "devices", name),
                help=suggest(name, analysis.board.devices),
            )


@check(RESOURCES)
def flows_are_allowed(analysis: Analysis) -> Findings:
    graph, label = flow_graph(analysis), partial(analysis.system_tree.label, text="the label")
    if known(lambda: analysis.system.labels.devices.keys() - analysis.board.devices.keys()):
        return  # the label that is misspelt may be the one that is missed
    for route, tags in islice(graph.secrets.leaks.items(), _MOST_SHOWN):
        origin, end = route[0].source, route[-1].target
        remedies = [f"add {listed(tags)} to the `secrecy` of {end}"] if end != LINUX_NODE else []
        if last := next((e.source for e in route[::-1] if _is_program(analysis, e.source)), None):
            remedies.append(f"if {last} lets none of it out, give it `declassify: {_list(tags)}`")
        if _is_printed(analysis, route[-1]):
            remedies.insert(0, f"give {route[-1].source} `sandbox: {{console: false}}`")
        message = f"the secret {listed(tags)} of {origin} can reach {end}"
        marked = label(*graph.labels_of(origin).path, "secrecy")
        yield _problem(SECRET_LEAKS, message, route, tags, marked, remedies)
    for route, tags in islice(graph.taints(), _MOST_SHOWN):
        origin, end = route[0].source, route[-1].target
        network = analysis.system.networks.get(origin.name) if origin.kind == "enclave" else None
        labelled = FlowNode("device", network.device) if network else origin
        remedy = f"add {listed(tags)} to the `integrity` of {labelled}"
        remedies = [remedy] if origin != LINUX_NODE else []
        if last := next((e.target for e in route if _is_program(analysis, e.target)), None):
            remedies.append(f"if {last} checks its input, give it `endorse: {_list(tags)}`")
        message = f"{origin} lacks the integrity {listed(tags)}, and can reach {end}"
        marked = label(*graph.labels_of(end).path, "integrity")
        yield _problem(UNTRUSTED_INPUT, message, route, tags, marked, remedies)


def _is_printed(analysis: Analysis, edge: Edge) -> bool:
    """The console is the one way out that no key names."""
    own = flow_graph(analysis).labels_of(edge.source).path
    return edge.source.kind == "service" and edge.at == analysis.system_tree.label(*own)


def _list(tags: list[str]) -> str:
    return f"[{', '.join(tags)}]"


def _problem(
    rule: Rule, message: str, route: Route, tags: list[str], marked: Label, remedies: list[str]
) -> Diagnostic:
    places = [route[0].source, *(edge.target for edge in route)]
    *earlier, last = (Label(edge.at.span, f"from {edge.source} to {edge.target}") for edge in route)
    remedy = "; or ".join(["cut the path", *remedies])
    note = f"the path: {' -> '.join(map(str, places))}"
    problem = rule(message, last, marked, *earlier, help=remedy, notes=[note])
    return replace(problem, details={"tags": tags, "path": [each._asdict() for each in places]})


@check(RESOURCES)
def rights_apply(analysis: Analysis) -> Findings:
    labels = flow_graph(analysis).labels.values()
    programs: list[Entry[Enclave] | Entry[Service]] = [*enclaves(analysis), *services(analysis)]
    for right, key in (("declassify", "secrecy"), ("endorse", "integrity")):
        used = {tag for each in labels for tag in getattr(each, key) or ()}
        for program in programs:
            for position, tag in enumerate(getattr(program.settings, right)):
                if tag not in used:
                    at, remedy = program.label(right, position), did_you_mean(tag, used)
                    yield RIGHT_UNUSED(f"no `{key}` has the tag `{tag}`", at, help=remedy)
