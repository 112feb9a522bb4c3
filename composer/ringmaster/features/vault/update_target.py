"""What a signed update is bound to."""

import hashlib
import json
from collections.abc import Iterator

from ringmaster.analysis.core import Analysis
from ringmaster.model.system import System

# An update may be built in another way, and nothing else may differ.
_HOW_IT_IS_BUILT = {
    *("source", "binary", "recipe", "libraries", "cflags", "include_paths", "exclude"),
    *("accept_unsupported", "expect", "update"),
}


def _shared_with(system: System, enclave: str) -> Iterator[tuple[str, str, object, object]]:
    """Its part in each channel, region and bus. Who else has one makes no difference to it."""
    for name, channel in system.channels.items():
        if roles := [key for key in ("senders", "receivers") if enclave in getattr(channel, key)]:
            yield "channel", name, roles, (channel.kind, channel.size)
    for name, region in system.regions.items():
        if roles := [key for key in ("writers", "readers") if enclave in getattr(region, key)]:
            yield "region", name, roles, region.size
    for name, bus in system.buses.items():
        if client := bus.clients.get(enclave):
            templates = bus.model_dump(include={"templates"}, exclude_defaults=True)
            yield "bus", name, client.model_dump(exclude_defaults=True), templates


def target_of(analysis: Analysis, enclave: str) -> bytes:
    """Of the values as they are written, so that another release of Ringmaster agrees."""
    system = (analysis.as_written or analysis).system
    family = {
        name: each.model_dump(exclude=_HOW_IT_IS_BUILT, exclude_defaults=True)
        for name, each in system.enclaves.items()
        if enclave in (name, each.parent)
    }
    shared = sorted(_shared_with(system, enclave), key=lambda each: each[:2])
    identity = [system.name, analysis.variant, analysis.board.name, enclave, family, shared]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()
