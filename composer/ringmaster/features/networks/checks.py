"""Each client has what is its own, and the server has the time to give it that."""

from ipaddress import IPv4Address
from itertools import combinations

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.reach import controllers_over, is_confined
from ringmaster.base.diagnostics import Rule
from ringmaster.base.text import counted, listed, only_if, suggest
from ringmaster.base.units import at_least, at_most, divide_up
from ringmaster.checks.references import excess, missing
from ringmaster.checks.registry import RESOURCES, TIMING, Findings, check
from ringmaster.features.networks import bounds
from ringmaster.features.networks.bounds import ClientBound, client_bounds
from ringmaster.features.networks.servers import BUILT_IN_DRIVERS, MOST_RULES
from ringmaster.features.networks.sizing import RINGS, PortRule, Sizing, sizings
from ringmaster.model.networks import BAD_ADDRESS, LONGEST_QUEUE, NetworkClient
from ringmaster.model.rules import KEYS_CONFLICT

_MOST_NETWORKS, _MOST_CLIENTS = 4, 8
_NEEDS_A_PROGRAM = {
    "enclaves": ("parent",),
    "channels": ("senders", "receivers"),
    "regions": ("writers", "readers"),
}
_BOARD = "board: qemu-virt-stage2\nlinux: {disable: [fw-cfg, virtio]}\n"


def _example(clients: str, budget: str = "auto", device: str = "eth0") -> str:
    return (
        f"{_BOARD}networks: {{lan: {{\n    device: {device}, period: 1ms, budget: {budget}, "
        f"address: 10.0.2.20/24,\n    clients: {{{clients}}}}}}}\nenclaves:\n  a: {{}}\n  b: {{}}"
    )


NOT_A_NIC = Rule(
    "not-a-nic",
    "A network's `device` is not a NIC that the secure world can drive.",
    "The board file must give it `frame_costs`, and an `interrupt` with which to wake Linux. Its "
    "DMA must reach secure RAM. Of the built-in boards, `qemu-virt-stage2` and `imx8mp-evk` have "
    "one.",
    "name one of the board's NICs; for a kind that has no built-in driver, give the network a "
    "`source`",
    _example("a: {frames: 1}", device="rtc"),
)
PORTS_OVERLAP = Rule(
    "ports-overlap",
    "Two clients of a network have the same port, or both have the rest of one address.",
    "Each could then read the other's frames, and send as the other.",
    "give each its own `ports`, or its own `address`",
    _example("a: {frames: 1}, b: {frames: 1}"),
)
NETWORK_BUDGET_TOO_SMALL = Rule(
    "network-budget-too-small",
    "A network's server can't move every client's share in one job.",
    "Each job takes all that the NIC holds, and copies each share in both directions. The board "
    "file's `frame_costs` say how long that takes.",
    "raise its `budget` or write `auto`, or lower the clients' `frames`",
    _example("a: {frames: 16}", "100us"),
    is_about_time=True,
)
NETWORK_OVERSUBSCRIBED = Rule(
    "network-oversubscribed",
    "A network's shares are more than its line or its NIC can carry in one period.",
    "Frames would pile up in the NIC, and an enclave's would wait behind Linux's.",
    "lower the clients' `frames`",
    _example("a: {frames: 256}, b: {frames: 256, ports: [udp/7]}").replace("1ms", "100ms"),
)
NETWORK_QUEUE_TOO_SHORT = Rule(
    "network-queue-too-short",
    "More frames can come for an enclave, within its share, than its `queue` holds.",
    "They wait from their arrival until one of its jobs takes them.",
    "lengthen the `queue` or leave it out, or accept the loss with `may_fill: true`",
    _example("a: {frames: 4, queue: 8}"),
    is_about_time=True,
)
NETWORK_CAN_OVERFLOW = Rule(
    "network-can-overflow",
    "The line can bring frames faster than a network's server takes them from the NIC.",
    "The NIC then drops frames, whomever they are for. Linux can draw such a flood from another "
    "host. The bounds hold only below the rate that the message gives.",
    "give the server more `budget` or a shorter `period`, or have the switch limit its frames",
    severity="warning",
)
NETWORK_CONDITIONAL = Rule(
    "network-conditional",
    "Linux keeps a clock, the pins, the PHY or the power of a shared NIC.",
    "It can then stop the NIC. What is left is conditional network availability: the enclaves have "
    "the network whenever Linux has it.",
    "list those controllers under `linux.disable`",
    severity="warning",
)


@check(TIMING)
def networks_are_few(analysis: Analysis) -> Findings:
    at = analysis.system_tree.key_label("networks")
    yield from excess("the system", "networks", sizings(analysis), _MOST_NETWORKS, at)
    homes: dict[str, Sizing] = {}
    for sizing in sizings(analysis):
        for name in sizing.given.clients:
            if (first := homes.setdefault(name, sizing)) is not sizing:
                places = (each.network.key_label("clients", name) for each in (sizing, first))
                remedy = "keep it on one, and join it to an enclave on the other by a channel"
                yield KEYS_CONFLICT(f"`{name}` is a client of two networks", *places, help=remedy)


@check(TIMING, each=sizings)
def names_are_apart(_: Analysis, sizing: Sizing) -> Findings:
    network, found = sizing.network, sizing.analysis.system.enclaves
    if network.name in found:
        places = network.key_label(), network.tree.key_label("enclaves", network.name)
        remedy = "rename one: the network's server is an enclave with its name"
        yield KEYS_CONFLICT(f"`{network.name}` is an enclave too", *places, help=remedy)
    for name in sizing.given.clients:
        at = network.key_label("clients", name)
        if name == "linux" and name not in found:
            remedy = "indent it less: `linux` stands beside `clients`"
            yield KEYS_CONFLICT("Linux is not an enclave", at, help=remedy)
        else:
            yield from missing("enclave", name, found, at)
    at = network.key_label("clients")
    yield from excess(f"`{network.name}`", "clients", sizing.enclaves, _MOST_CLIENTS, at)
    yield from excess(f"`{network.name}`", "addresses and ports", sizing.rules, MOST_RULES, at)
    if not sizing.members:
        remedy = "give it `clients`, or `linux`"
        yield KEYS_CONFLICT(f"`{network.name}` has no client", network.key_label(), help=remedy)


@check(TIMING, each=sizings)
def server_has_no_other_work(_: Analysis, sizing: Sizing) -> Findings:
    """It is an enclave, so the checks of those keys find its name."""
    tree, name = sizing.network.tree, sizing.network.name
    for section, keys in _NEEDS_A_PROGRAM.items():
        for entry, settings in getattr(sizing.analysis.system, section).items():
            for key, named in ((key, getattr(settings, key)) for key in keys):
                if name in (named if isinstance(named, tuple) else (named,)):
                    at, remedy = tree.label(section, entry, key), "name one of its clients"
                    yield KEYS_CONFLICT(f"`{name}` is a network", at, help=remedy)


@check(TIMING, each=sizings)
def shares_can_be_used(_: Analysis, sizing: Sizing) -> Findings:
    label = sizing.network.label
    for member in sizing.members:
        if "ports" in member.given.model_fields_set and not member.given.ports:
            remedy = "list its ports; or remove the key, and it has all that no other client has"
            yield BAD_ADDRESS(f"{member} has no port", label(*member.place, "ports"), help=remedy)
    if (linux := sizing.linux) and (depth := sizing.depth(linux)) < linux.given.frames:
        yield NETWORK_QUEUE_TOO_SHORT(
            f"Linux has {linux.given.frames} frames a period, and its queue holds {depth}",
            label("linux", "queue"),
            help="lengthen the `queue`, or leave it out",
        )


@check(TIMING, each=sizings)
def device_is_a_nic(analysis: Analysis, sizing: Sizing) -> Findings:
    board, name, at = analysis.board, sizing.given.device, sizing.network.label("device")
    nics = [each for each, device in board.devices.items() if device.frame_costs]
    if name not in nics:
        remedy = suggest(name, nics) if nics else "use a board that has one: `qemu-virt-stage2`"
        yield NOT_A_NIC(f"{analysis.board_name} has no NIC `{name}` to share", at, help=remedy)
        return
    device, also = sizing.device, analysis.board_labels("devices", name)
    if device.driver not in BUILT_IN_DRIVERS and not sizing.given.source:
        remedy = (
            f"write one, and name its folder in `source`; built in are {listed(BUILT_IN_DRIVERS)}"
        )
        yield NOT_A_NIC(f"there is no driver for a `{device.driver}`", at, *also, help=remedy)
    elif device.registers or device.has_kernel_driver:
        remedy = "remove its `registers`, and give `driver` a word of its own"
        yield NOT_A_NIC(f"{name} can't be mapped into its server", at, *also, help=remedy)
    elif any(is_confined(board, each) for each in controllers_over(board, device)):
        remedy = "take its controller out of `smmu.confines`, or widen its `reaches`"
        yield NOT_A_NIC(f"the DMA of {name} is confined to Linux's RAM", at, *also, help=remedy)
    elif sizing.linux and not device.interrupt:
        remedy = "give it its `interrupt` in the board file, or one that no device uses"
        yield NOT_A_NIC(f"{name} has no interrupt to wake Linux with", at, *also, help=remedy)


@check(RESOURCES, each=sizings)
def addresses_are_hosts(_: Analysis, sizing: Sizing) -> Findings:
    subnet, label = sizing.interface.network, sizing.network.label
    named = {("address",): str(sizing.interface.ip), ("gateway",): sizing.given.gateway}
    places = named | {(*e.place, "address"): e.given.address for e in sizing.members}
    for place, text in ((place, text) for place, text in places.items() if text):
        address = IPv4Address(text)
        if address not in subnet:
            yield BAD_ADDRESS(f"{text} is not in {subnet}", label(*place), label("address"))
        elif (
            address in (subnet[0], subnet[-1])
            or not 0 < address.packed[0] < 224
            or address.is_loopback
        ):
            yield BAD_ADDRESS(f"no host of {subnet} can be {text}", label(*place))
        elif text == sizing.given.gateway and place != ("gateway",):
            yield BAD_ADDRESS(f"{text} is the gateway's", label(*place), label("gateway"))


def _overlap(a: PortRule, b: PortRule) -> bool:
    is_alike = (a.address, a.protocol) == (b.address, b.protocol) and a.member is not b.member
    return is_alike and a.first <= b.last and b.first <= a.last


@check(RESOURCES, each=sizings)
def ports_have_one_owner(_: Analysis, sizing: Sizing) -> Findings:
    clashes = (pair for pair in combinations(sizing.rules[:MOST_RULES], 2) if _overlap(*pair))
    for later, earlier in {b.place: (b, a) for a, b in clashes}.values():
        port = f"{later.protocol}/{max(earlier.first, later.first)}"
        what = f"{port if later.protocol else 'every port'} of {later.address}"
        yield PORTS_OVERLAP(
            f"both {earlier.member} and {later.member} have {what}",
            *(sizing.network.label(*each.place) for each in (later, earlier)),
        )


@check(RESOURCES, each=sizings)
def sockets_have_one_way(analysis: Analysis, sizing: Sizing) -> Findings:
    found = analysis.system.enclaves
    for name in (each for each in sizing.given.clients if each in found):
        for key in ("connect", "listen") if found[name].runs_on.has_libc else ():
            if any(not each.startswith("/") for each in getattr(found[name].proxy, key)):
                yield KEYS_CONFLICT(
                    f"the sockets of `{name}` use `{sizing.network.name}`, and not its proxy",
                    analysis.system_tree.key_label("enclaves", name, "proxy", key),
                    sizing.network.key_label("clients", name),
                    help=f"remove its ports from `{key}`, and give it those that it needs there",
                )


@check(TIMING, each=sizings)
def server_has_the_time(_: Analysis, sizing: Sizing) -> Findings:
    network, period, wire = sizing.network, sizing.given.period_ns, bounds.wire_time(sizing)
    frames = counted(sizing.frames_out, "frame")
    if wire > period:
        message = f"{frames}, with ARP's, take {at_most(wire)} on the line"
        yield NETWORK_OVERSUBSCRIBED(message, network.label(sizing.given.period_key))
    elif 2 * max(sizing.frames_in, sizing.frames_out) > RINGS[-1]:
        message = f"a NIC's ring of {RINGS[-1]} can't hold two periods' shares"
        yield NETWORK_OVERSUBSCRIBED(message, network.key_label("clients"))
    elif sizing.is_overlong:
        yield NETWORK_BUDGET_TOO_SMALL(
            f"a job of `{network.name}` can take {at_most(sizing.budget)}, which is past its "
            "deadline",
            network.label("budget"),
            help="lower the clients' `frames`, or lengthen its period",
        )
    elif sizing.budget < (needed := sizing.cost(sizing.least_ring)):
        least = at_most(divide_up(needed, 1000) * 1000)
        yield NETWORK_BUDGET_TOO_SMALL(
            f"a job of `{network.name}` can take {least}",
            network.label("budget"),
            help=f"give it `budget: {least}` or more, or lower the clients' `frames`",
            notes=[f"it delivers up to {sizing.frames_in}, and sends up to {frames} with ARP's"],
        )


@check(TIMING, each=client_bounds)
def queue_has_room(_: Analysis, bound: ClientBound) -> Findings:
    sizing, member, needed = bound.sizing, bound.member, bound.most_waiting
    assert isinstance(member.given, NetworkClient)
    if needed > (depth := sizing.depth(member)) and not member.given.may_fill:
        longer = only_if(needed <= LONGEST_QUEUE, f"give it `queue: {needed}`, ")
        yield NETWORK_QUEUE_TOO_SHORT(
            f"{needed} frames can wait for {member}, and its queue holds {depth}",
            sizing.network.label(*member.place, "queue"),
            help=f"{longer}lower its `frames`, or accept the loss with `may_fill: true`",
        )


@check(TIMING, each=sizings)
def server_keeps_up_with_the_line(analysis: Analysis, sizing: Sizing) -> Findings:
    line, rate = bounds.line_rate(sizing), bounds.arrivals_per_second(analysis, sizing)
    if line and rate < line and sizing.enclaves:
        window = at_least(bounds.server_timing(analysis, sizing).window)
        yield NETWORK_CAN_OVERFLOW(
            f"`{sizing.network.name}` keeps up with {rate:,} frames a second, and its line can "
            f"bring {line:,}",
            sizing.network.label("budget"),
            notes=[f"its ring holds {sizing.rx_ring} frames, and two jobs can be {window} apart"],
        )


@check(RESOURCES, each=sizings)
def nic_is_out_of_linuxs_hands(analysis: Analysis, sizing: Sizing) -> Findings:
    if sizing.enclaves and (kept := bounds.kept_by_linux(analysis, sizing)):
        yield NETWORK_CONDITIONAL(
            f"Linux can stop {sizing.given.device} through {listed(kept)}, so the enclaves have "
            f"`{sizing.network.name}` only whenever Linux has it",
            sizing.network.label("device"),
        )
