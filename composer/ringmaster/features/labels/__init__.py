"""Secrecy and integrity labels. The kernel keeps a secret's holder from reporting to Linux."""

from collections.abc import Iterator
from dataclasses import replace

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.flows import flow_graph
from ringmaster.analysis.services import can_be_confined, is_confined
from ringmaster.analysis.terms import FlowNode
from ringmaster.base.text import listed, only_if
from ringmaster.features.feature import Feature, Figures, Row, Table, joined
from ringmaster.features.labels import checks, guard_checks
from ringmaster.features.labels.weaker import LINUXS_KERNEL, weaker_tags
from ringmaster.model.linux_side import NOWHERE
from ringmaster.model.system import CONFINED_VARIABLE, Enclave
from ringmaster.model.unknown import known

_ITS_LIBRARY = "its own C library"


class FlowLabelling(Feature):
    name, title = "labels", "Flow labels"
    checks = (checks, guard_checks)

    def completed(self, analysis: Analysis) -> Analysis:
        """An enclave whose labels forbid Linux is kept to its sealed folders and its callers."""
        if not (names := known(lambda: _to_confine(analysis))):
            return analysis
        found = analysis.system.enclaves
        system = analysis.system.changed(enclaves=found | {n: _confined(found[n]) for n in names})
        return replace(analysis, system=system, as_written=analysis.as_written or analysis)

    def figures(self, analysis: Analysis) -> Iterator[Figures]:
        rows: dict[str, dict[str, object]] = {
            name: {"rests_on": tuple(_grounds(each))}
            for name, each in _confined_enclaves(analysis).items()
        }
        has_callers = any(each.calls for each in _confined_enclaves(analysis).values())
        heading = "kept to its sealed folders" + only_if(has_callers, " and callers")
        yield Figures("confined", heading, rows)
        rows = {
            tag: {
                "rests_on": (LINUXS_KERNEL,),
                "because_of": tuple(" ".join(each) for each in nodes),
            }
            for tag, nodes in weaker_tags(analysis).items()
        }
        yield Figures("weaker_labels", "weaker label", rows)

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
        if confined := [n for n, each in _confined_enclaves(analysis).items() if each.proxy.sealed]:
            lead += f" Only {_ITS_LIBRARY} keeps {listed(confined)} to the sealed folders."
        if weaker := list(weaker_tags(analysis)):
            lead += (
                f" The claim for {listed(weaker)} is weaker: it holds only while {LINUXS_KERNEL} "
                "does, and rests on each service with such a right too."
            )
        yield Table("labels", lead, ("", "Secrets", "Integrity", "May", "Reaches"), rows)


def _confined_enclaves(analysis: Analysis) -> dict[str, Enclave]:
    return {n: each for n, each in analysis.system.enclaves.items() if is_confined(analysis, each)}


def _grounds(confined: Enclave) -> Iterator[str]:
    if confined.proxy.sealed:
        yield _ITS_LIBRARY
    if confined.calls:
        yield LINUXS_KERNEL


def _to_confine(analysis: Analysis) -> list[str]:
    def needs_it(node: FlowNode) -> bool:
        graph = flow_graph(analysis)
        return bool(graph.secrets.passed_on.get(node) or graph.trust_demanded_by(node))

    closed = (n for n, each in analysis.system.enclaves.items() if can_be_confined(analysis, each))
    return [name for name in closed if needs_it(FlowNode("enclave", name))]


def _confined(enclave: Enclave) -> Enclave:
    proxy = enclave.proxy.changed(stdout=NOWHERE, stderr=NOWHERE, tmp=0)
    return enclave.changed(env=enclave.env | {CONFINED_VARIABLE: "1"}, proxy=proxy)
