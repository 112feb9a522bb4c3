"""The labels that reach into Linux, and so hold only while its kernel does."""

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.flows import flow_graph
from ringmaster.analysis.guard import guarded_paths
from ringmaster.analysis.services import labelled_services
from ringmaster.analysis.terms import FlowNode

LINUXS_KERNEL = "Linux's kernel"


@derived
def weaker_tags(analysis: Analysis) -> dict[str, list[FlowNode]]:
    """Each with the services and paths that hold it as a secret, or are trusted with it."""
    nodes = [FlowNode("service", name) for name in labelled_services(analysis)]
    nodes += [FlowNode("path", name) for name in guarded_paths(analysis).values()]
    found: dict[str, list[FlowNode]] = {}
    for node in nodes:
        graph = flow_graph(analysis)
        for tag in graph.trust_in(node).union(graph.secrets.held.get(node, ())):
            found.setdefault(tag, []).append(node)
    return dict(sorted(found.items()))
