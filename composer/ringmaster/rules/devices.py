"""Who owns which device."""

from collections.abc import Iterator
from dataclasses import replace

from ringmaster.diagnostics import Diagnostic, Label, suggest
from ringmaster.model.project import Project


def _claims(project: Project) -> Iterator[tuple[str, str, Label]]:
    for owner, enclave in project.system.enclaves.items():
        for position, device in enumerate(enclave.devices):
            yield device, owner, project.system_tree.label("enclaves", owner, "devices", position)


def devices_can_be_secured(project: Project) -> Iterator[Diagnostic]:
    board = project.board
    secure = [name for name, device in board.devices.items() if device.secure]
    for device, _, at in _claims(project):
        if device not in board.devices:
            message = f"{board.name} has no device `{device}`"
            yield Diagnostic("unknown-device", message, suggest(device, secure), at)
        elif device not in secure:
            message = f"{board.name} can't keep Linux away from {device}"
            remedy = f"the devices that can be secured are: {', '.join(secure)}"
            yield Diagnostic("device-not-secure", message, remedy, at)


def devices_have_one_owner(project: Project) -> Iterator[Diagnostic]:
    owners: dict[str, dict[str, Label]] = {}
    for device, owner, at in _claims(project):
        owners.setdefault(device, {}).setdefault(owner, at)
    for device, claims in owners.items():
        *earlier, (last, at) = claims.items()
        if earlier and device in project.board.devices:
            yield Diagnostic(
                "device-owned-twice",
                f"{device} has {'two' if len(claims) == 2 else len(claims)} owners",
                "give it to one enclave",
                replace(at, text=f"claimed here by `{last}`"),
                tuple(replace(place, text=f"and here by `{owner}`") for owner, place in earlier),
            )


RULES = (devices_can_be_secured, devices_have_one_owner)
