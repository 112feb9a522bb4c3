"""NICs that enclaves and Linux share. Each has a server, which is an enclave that owns it."""

from collections.abc import Iterator

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.terms import Allocation, Demand, Entity, FlowLink, FlowNode, Nic, Window
from ringmaster.base.limits import PAGE
from ringmaster.base.units import at_most
from ringmaster.features.feature import Feature, Figures, Link, Row, Table, joined
from ringmaster.features.networks import bounds, checks
from ringmaster.features.networks.bounds import client_bounds
from ringmaster.features.networks.servers import server_files, with_servers
from ringmaster.features.networks.sizing import Sizing, sizings
from ringmaster.features.networks.tables import NetworkTables, memory_of, network_tables
from ringmaster.model.system import NetworkServer
from ringmaster.model.unknown import each_known


class Networks(Feature):
    name, title = "networks", "Networks"
    checks = (checks,)

    def completed(self, analysis: Analysis) -> Analysis:
        return with_servers(analysis)

    def demand(self, analysis: Analysis, entity: Entity) -> Demand | None:
        return Demand(is_server=True) if isinstance(entity.settings, NetworkServer) else None

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        def allocation(sizing: Sizing) -> Iterator[Allocation]:
            part = "region", f"(the queues of {sizing.network.name})"
            yield Allocation(sizing.network.path, memory_of(sizing), part=part)

        if sizings(analysis):
            yield Allocation(("networks",), PAGE)  # to align them
        yield from each_known(sizings(analysis), allocation)

    def windows(self, analysis: Analysis) -> Iterator[Window]:
        """No region of the description's can have one of these names."""
        start, array = 0, "network_memory"
        for sizing in sizings(analysis):
            server = sizing.network.name
            yield Window(server, "REGION", "/nic", array, start, sizing.nic_bytes, "DMA_WRITE")
            start += sizing.nic_bytes
            for index, member in enumerate(sizing.enclaves):
                size = sizing.link_bytes(member)
                yield Window(server, "REGION", f"/{index}", array, start, size, "WRITE")
                yield Window(
                    member.enclave or "", "REGION", "/network", array, start, size, "WRITE"
                )
                start += size

    def flow_links(self, analysis: Analysis) -> Iterator[FlowLink]:
        """Another host can pass one client's data on to any other, so the server joins them all."""
        for sizing in sizings(analysis):
            server = FlowNode("enclave", sizing.network.name)
            for member in sizing.enclaves:
                client = FlowNode("enclave", member.enclave or "")
                place = *sizing.network.path, *member.place
                cuts = member.may_cut_linux or sizing.given.congestion == "drop-linux-too"
                if member.frames_in:
                    yield server, client, place
                if member.frames_out or (cuts and sizing.linux):
                    yield client, server, place

    def added_sources(self, analysis: Analysis, enclave: str) -> Iterator[tuple[str, bytes]]:
        for sizing in (each for each in sizings(analysis) if each.network.name == enclave):
            yield from server_files(sizing)

    def linux_modules(self, analysis: Analysis) -> Iterator[tuple[str, str]]:
        indices = list(analysis.system.enclaves)
        rows = [
            (indices.index(e.network.name), e.device.interrupt, e.depth(e.linux), hex(e.mac))
            for e in sizings(analysis)
            if e.linux
        ]
        columns = zip(
            ("servers", "interrupts", "depths", "macs"), zip(*rows, strict=True), strict=False
        )
        if rows:
            yield "ringmaster_net", " ".join(f"{k}={','.join(map(str, v))}" for k, v in columns)

    def nics(self, analysis: Analysis) -> Iterator[Nic]:
        for each in sizings(analysis):
            yield Nic(
                each.network.name,
                each.device.driver,
                each.device.base,
                str(each.interface.network),
                each.given.gateway,
                tuple(dict.fromkeys(member.address or "" for member in each.enclaves)),
                each.linux and each.linux.address,
            )

    def is_declared(self, analysis: Analysis) -> bool:
        return bool(analysis.system.networks)

    def tables(self, analysis: Analysis) -> NetworkTables:
        return network_tables(analysis)

    def bounds_hold(self, analysis: Analysis) -> bool | None:
        return not any(checks.queue_has_room.run(analysis)) if sizings(analysis) else None

    def figures(self, analysis: Analysis) -> Iterator[Figures]:
        def row(sizing: Sizing) -> Iterator[tuple[str, dict[str, object]]]:
            figures = {
                "ring": sizing.rx_ring,
                "arrivals_per_second": bounds.arrivals_per_second(analysis, sizing),
                "guarantee": bounds.guarantee(analysis, sizing),
            }
            yield sizing.network.name, figures

        yield Figures("networks", "network", dict(each_known(sizings(analysis), row)), "network")
        rows: dict[str, dict[str, object]] = {
            each.name: {
                "frames": each.member.given.frames,
                "receive_ns": each.receive if each.member.frames_in else None,
                "send_ns": each.send if each.member.frames_out else None,
                "queue": each.sizing.depth(each.member),
                "most_waiting": each.most_waiting,
            }
            for each in client_bounds(analysis)
        }
        yield Figures("network_clients", "client", rows, "network client")

    def links(self, analysis: Analysis) -> Iterator[Link]:
        for each in sizings(analysis):
            senders = tuple(e.enclave or "" for e in each.enclaves if e.frames_out)
            receivers = tuple(e.enclave or "" for e in each.enclaves if e.frames_in)
            name, caption = each.network.name, str(each.interface.network)
            yield Link("network", name, caption, (*senders, name), receivers)

    def report(self, analysis: Analysis) -> Iterator[Table]:
        found = {each.name: each for each in client_bounds(analysis)}
        rows, networks = [], []
        for sizing in sizings(analysis):
            name, rate = sizing.network.name, bounds.arrivals_per_second(analysis, sizing)
            words = sizing.given.device, bounds.guarantee(analysis, sizing), sizing.given.congestion
            networks.append(Row(name, words, (str(sizing.rx_ring), f"{rate:,}")))
            for member in sizing.members:
                bound = found.get(f"{name}/{member.enclave}") if member.enclave else None
                times = (
                    at_most(bound.receive) if bound and member.frames_in else "",
                    at_most(bound.send) if bound and member.frames_out else "",
                )
                own = member.address or "Any that is free", joined(member.given.ports) or "The rest"
                figures = str(member.given.frames), str(sizing.depth(member)), *times
                rows.append(Row(f"{name}/{member.enclave or 'Linux'}", own, figures))
        lead = "With a conditional guarantee, the enclaves have the network whenever Linux has it."
        headings = "Network", "NIC", "Guarantee", "Congestion", "Ring", "Most arrivals a second"
        yield Table("networks", lead, headings, networks)
        lead = "Each bound holds while the client has at most its frames in any one period."
        columns = "Client", "Address", "Ports", "Frames", "Queue", "From the wire", "To the wire"
        yield Table("network-clients", lead, columns, rows)
