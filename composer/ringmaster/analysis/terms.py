"""The terms in which the analysis and its extensions speak."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from ringmaster.model.buses import Bus
from ringmaster.model.periodic import Periodic
from ringmaster.model.system import Enclave
from ringmaster.syntax.node import Place
from ringmaster.timing.tasks import Load


class Entity(NamedTuple):
    """What a core schedules: an enclave, one of Linux's reserves, or a server."""

    kind: str
    path: Place
    settings: Periodic
    title: str
    children: tuple["Entity", ...] = ()

    def __str__(self) -> str:
        return self.title

    @property
    def name(self) -> str:
        return str(self.path[-1])

    @property
    def enclave(self) -> str | None:
        return self.name if self.kind == "enclave" else None

    @property
    def is_linux(self) -> bool:
        return self.kind == "reserve"

    @property
    def identity(self) -> dict[str, object]:
        """As JSON names it."""
        return {self.kind: self.path[-1]}


class Demand(NamedTuple):
    """What an entity needs of its core, besides its budget."""

    section: int = 0
    """The longest that it can't be preempted."""
    section_key: str = ""
    section_title: str = ""
    is_server: bool = False
    """Whether other deadlines rest on its times."""
    polls: tuple[Load, ...] = ()
    can_be_woken: bool = False
    """From another core. Noticing that costs its own core as much as an interrupt."""


class Allocation(NamedTuple):
    """Secure RAM that the kernel keeps for what the description has at a place."""

    place: Place
    size: int
    page_tables: int = 0
    part: tuple[str, str] | None = None
    """Its kind and its name, if the memory map shows it apart from the kernel."""


class Window(NamedTuple):
    """Memory or registers that are mapped into an enclave, under a name."""

    owner: str
    kind: str
    name: str
    array: str
    """The kernel's, if `start` is an offset in one, and not a physical address."""
    start: int
    size: int
    mapping: str


class Claimant(NamedTuple):
    """What may own devices."""

    path: Place
    title: str
    settings: Enclave | Bus
    claims: Callable[[], Iterable[tuple[str, Place]]]
    """Each device's name, and its place below `path`."""

    @property
    def name(self) -> str:
        return str(self.path[-1])

    @property
    def is_enclave(self) -> bool:
        return self.path[0] == "enclaves"


class FlowNode(NamedTuple):
    kind: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.kind} `{self.name}`" if self.name else "Linux"


class FlowLabels(NamedTuple):
    path: Place = ()
    secrecy: Collection[str] | None = ()
    """None takes on whatever reaches it. So does None for integrity."""
    integrity: Collection[str] | None = ()
    declassify: Collection[str] = ()
    endorse: Collection[str] = ()


FlowLink = tuple[FlowNode, FlowNode, Place]
LINUX_NODE = FlowNode("linux")


class Handle(NamedTuple):
    """A name that a program can look up, and the number that it gets."""

    owner: str | None
    """An enclave, or None for Linux."""
    text: str
    kind: str
    number: int


class Nic(NamedTuple):
    """What an emulator needs to know of a NIC, and of the subnet that it is plugged into."""

    network: str
    driver: str
    base: int
    subnet: str
    gateway: str | None
    addresses: tuple[str, ...]
    """The enclaves'."""
    linux_address: str | None
