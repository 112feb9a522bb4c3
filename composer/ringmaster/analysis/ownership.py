"""Who has which device."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.terms import Claimant
from ringmaster.base.diagnostics import Label
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import as_far_as_known, each_known, known, known_where
from ringmaster.syntax.node import Place


class Claim(NamedTuple):
    device: str
    owner: Claimant
    at: Label


def claimants(analysis: Analysis) -> list[Iterable[Claimant]]:
    """In groups, so that one that is unknown hides no other."""
    return [_enclaves(analysis), *(each.claimants(analysis) for each in analysis.extensions)]


def _enclaves(analysis: Analysis) -> Iterator[Claimant]:
    def claims(enclave: Enclave) -> list[tuple[str, Place]]:
        names = enclave.devices
        return [(name, ("devices", names.index(name))) for name in dict.fromkeys(names)]

    for name, enclave in analysis.system.enclaves.items():
        yield Claimant(("enclaves", name), name, enclave, partial(claims, enclave))


def _claims_of(analysis: Analysis, owner: Claimant) -> Iterator[Claim]:
    for device, place in owner.claims():
        yield Claim(device, owner, analysis.system_tree.label(*owner.path, *place))


@derived
def all_claims(analysis: Analysis) -> list[Claim]:
    return [each for owner in chain(*claimants(analysis)) for each in _claims_of(analysis, owner)]


@derived
def known_claims(analysis: Analysis) -> list[Claim]:
    return list(each_known(as_far_as_known(*claimants(analysis)), partial(_claims_of, analysis)))


@derived
def securable_devices(analysis: Analysis) -> list[str]:
    board = analysis.board
    return list(known_where(board.devices, lambda name: board.can_secure(board.devices[name])))


@derived
def valid_claims(analysis: Analysis) -> dict[str, list[Claim]]:
    """By device. Without a board, every claim may be valid."""
    claims: dict[str, list[Claim]] = {}
    secure = known(lambda: set(securable_devices(analysis)))
    for claim in known_claims(analysis):
        if secure is None or claim.device in secure:
            claims.setdefault(claim.device, []).append(claim)
    return claims


@derived
def secured_devices(analysis: Analysis) -> list[str]:
    """The secure console, and those that are claimed."""
    board = analysis.board
    names = dict.fromkeys((board.secure_console, *(each.device for each in all_claims(analysis))))
    return [n for n in names if n and n in board.devices and board.can_secure(board.devices[n])]


def reserved_pins(analysis: Analysis, name: str) -> set[int]:
    """On the block that gives pins their functions, those of the devices in use are too."""
    devices, secured = analysis.board.devices, secured_devices(analysis)
    in_use = (each for other, each in devices.items() if other in secured or each.linux_needs)
    others = (pin for each in in_use for pin in each.pins if devices[name].driven_by.pin_mux)
    return {*devices[name].reserved_pins, *others}


@derived
def device_owners(analysis: Analysis) -> dict[str, str | None]:
    """Of those that the kernel holds for enclaves, or for itself. The console comes first."""
    owned = {each.device: each.owner.name for each in all_claims(analysis) if each.owner.is_enclave}
    console = analysis.board.secure_console
    return {**({console: None} if console else {}), **owned}
