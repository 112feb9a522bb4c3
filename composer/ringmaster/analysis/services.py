"""The user's services in Linux: the paths that each is given, and the enclaves that it calls."""

from collections.abc import Iterator
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, Entry, derived, entries
from ringmaster.model.linux_side import Proxy, Service
from ringmaster.model.system import CONFINED_VARIABLE, Enclave
from ringmaster.syntax.node import Place


class Grant(NamedTuple):
    path: str
    place: Place
    """In the section of the proxy or the service."""
    reads: bool = True
    writes: bool = True


def services(analysis: Analysis) -> list[Entry[Service]]:
    return entries(analysis.system.linux.services, analysis.system_tree, "linux", "services")


@derived
def labelled_services(analysis: Analysis) -> dict[str, Entry[Service]]:
    return {each.name: each for each in services(analysis) if each.settings.is_labelled}


def service_grants(service: Service) -> Iterator[Grant]:
    if service.directory != "/":
        yield Grant(service.directory, ("directory",))
    if sandbox := service.sandbox:
        for key in ("read", "write"):
            for at, path in enumerate(getattr(sandbox, key)):
                yield Grant(path, ("sandbox", key, at), writes=key == "write")


def proxy_grants(proxy: Proxy) -> Iterator[Grant]:
    """Its sealed folders are not among them, since nothing can be read there."""
    yield Grant(proxy.stdin, ("stdin",), writes=False)
    yield from (Grant(getattr(proxy, key), (key,), reads=False) for key in ("stdout", "stderr"))
    if proxy.directory != "/":
        yield Grant(proxy.directory, ("directory",))
    yield from (Grant(path, ("read", at), writes=False) for at, path in enumerate(proxy.read))
    yield from (Grant(path, ("write", at)) for at, path in enumerate(proxy.write))
    yield from (Grant(path, place) for place, path in proxy.unix_sockets().items())


def may_call(analysis: Analysis, service: str) -> bool:
    """Whether its sandbox has the device for calls, which also leads to each public enclave."""
    offers = (each.calls for each in analysis.system.enclaves.values() if each.calls)
    is_part_of_linux = service not in labelled_services(analysis)
    return any(service in each.callers or (each.public and is_part_of_linux) for each in offers)


def can_be_confined(analysis: Analysis, enclave: Enclave) -> bool:
    """Whether it needs only its sealed folders of Linux, and calls from labelled services."""
    if enclave.proxy.sealed and not analysis.board.secure_flash:
        return False  # the key is in the firmware, and Linux can roll the files back
    callers = enclave.calls.callers if enclave.calls else ()
    return enclave.has_only_sealed_files_and_callers and all(
        each in labelled_services(analysis) for each in callers
    )


def is_confined(analysis: Analysis, enclave: Enclave) -> bool:
    return CONFINED_VARIABLE in enclave.env and can_be_confined(analysis, enclave)
