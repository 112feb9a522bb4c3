"""Secrecy and integrity labels. The kernel keeps a secret's holder from reporting to Linux."""

from collections.abc import Iterator
from dataclasses import replace

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.flows import flow_graph
from ringmaster.analysis.terms import FlowNode
from ringmaster.base.text import listed
from ringmaster.features.feature import Feature, Figures, Row, Table, joined
from ringmaster.features.labels import checks
from ringmaster.model.linux_side import NOWHERE
from ringmaster.model.system import CONFINED_VARIABLE, Enclave
from ringmaster.model.unknown import known

_ITS_LIBRARY = "its own C library"


class FlowLabelling(Feature):
    name, title = "labels", "Flow labels"
    checks = (checks,)

    def completed(self, analysis: Analysis) -> Analysis:
        """An enclave whose labels forbid Linux is kept to its sealed folders, if it has no more."""
        if not (names := known(lambda: _to_confine(analysis))):
            return analysis
        found = analysis.system.enclaves
        system = analysis.system.changed(enclaves=found | {n: _confined(found[n]) for n in names})
        return replace(analysis, system=system, as_written=analysis.as_written or analysis)

    def figures(self, analysis: Analysis) -> Iterator[Figures]:
        rows: dict[str, dict[str, object]] = {
            name: {"rests_on": (_ITS_LIBRARY,)}
            for name, each in analysis.system.enclaves.items()
            if each.is_confined
        }
        yield Figures("confined", "kept to its sealed folders", rows)

    def is_declared(self, analysis: Analysis) -> bool:
        return any(each.secrecy or each.integrity for each in flow_graph(analysis).labels.values())

    def tables(self, analysis: Analysis) -> tuple[str, ...]:
        """The enclaves that hold secrets."""
        holders = flow_graph(analysis).secrets.held
        return tuple(each.name for each in holders if each.kind == "enclave")

    def report(self, analysis: Analysis) -> Iterator[Table]:
        if not self.is_declared(analysis):
            return
        graph, rows = flow_graph(analysis), []
        routes = [*graph.secrets.leaks, *(route for route, _ in graph.taints())]
        faulty = {route[-1].source for route in routes}
        for node in dict.fromkeys((*graph.labels, *graph.out)):
            labels = graph.labels_of(node)
            rights = [f"declassify {tag}" for tag in sorted(labels.declassify)]
            rights += [f"endorse {tag}" for tag in sorted(labels.endorse)]
            words = sorted(graph.secrets.held.get(node, ())), sorted(graph.trust_in(node)), rights
            targets = joined(edge.target for edge in graph.out.get(node, ()))
            rows.append(Row(str(node), (*map(joined, words), targets), is_late=node in faulty))
        lead = "The labels hold as far as each enclave that may declassify or endorse is sound."
        if confined := [n for n, each in analysis.system.enclaves.items() if each.is_confined]:
            lead += f" Only {_ITS_LIBRARY} keeps {listed(confined)} to the sealed folders."
        yield Table("labels", lead, ("", "Secrets", "Integrity", "May", "Reaches"), rows)


def _to_confine(analysis: Analysis) -> list[str]:
    def needs_it(node: FlowNode) -> bool:
        graph = flow_graph(analysis)
        return bool(graph.secrets.passed_on.get(node) or graph.trust_demanded_by(node))

    closed = (name for name, each in analysis.system.enclaves.items() if each.has_only_sealed_files)
    return [name for name in closed if needs_it(FlowNode("enclave", name))]


def _confined(enclave: Enclave) -> Enclave:
    proxy = enclave.proxy.changed(stdout=NOWHERE, stderr=NOWHERE, tmp=0)
    return enclave.changed(env=enclave.env | {CONFINED_VARIABLE: "1"}, proxy=proxy)
