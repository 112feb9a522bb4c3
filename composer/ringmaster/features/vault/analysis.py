"""Who uses the vault, and the counters that each of them has in it."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, Entry, derived, enclaves
from ringmaster.base.limits import c_constant
from ringmaster.features.vault.update_target import target_of
from ringmaster.model.system import Enclave
from ringmaster.syntax.node import Place

_HEADER = "secure-os/features/vault.h"
SECRET_TAGS = tuple(range(1, 1 + c_constant(_HEADER, "VAULT_SECRET_WORDS")))
GENERATION_TAG = 16
MOST_COUNTERS = c_constant(_HEADER, "VAULT_COUNTERS") - len(SECRET_TAGS) - 1


class Counter(NamedTuple):
    enclave: str
    name: str
    """By which its program finds it. The SDK's own start with a `/`, and the kernel's has none."""
    tag: int


def uses(enclave: Enclave) -> dict[Place, bool]:
    """Each of its keys that rests on the vault, with whether that needs the secret."""
    needs: dict[Place, tuple[object, bool]] = {
        ("attest",): (enclave.attest, False),
        ("keys",): (enclave.keys, True),
        ("counters",): (enclave.counters, False),
        ("proxy", "sealed"): (enclave.proxy.sealed, True),
        ("update",): (enclave.update, False),
    }
    return {place: needs_secret for place, (given, needs_secret) in needs.items() if given}


def _counters_of(analysis: Analysis, enclave: Entry[Enclave]) -> Iterator[Counter]:
    def counter(name: str, identity: str) -> Counter:
        # It depends on names alone, so that new firmware finds the counters of the old.
        digest = hashlib.sha256(f"{enclave.name}\0{identity}".encode()).digest()
        return Counter(enclave.name, name, int.from_bytes(digest[:8], "little") | 1 << 63)

    given = enclave.settings
    if given.keys or given.counters or given.proxy.sealed:
        yield counter("/calendar", "calendar\0")
    for name in dict.fromkeys(given.counters):
        yield counter(name, f"counter\0{name}")
    for index, path in enumerate(given.proxy.sealed):
        for kind in ("epoch", "commit"):
            yield counter(f"/{kind}{index}", f"{kind}\0{path}")
    if given.update:
        yield counter("", f"version\0{target_of(analysis, enclave.name).hex()}")


@derived
def counters(analysis: Analysis) -> list[Counter]:
    """Each enclave's are together, and the kernel's comes last among them."""
    return [each for enclave in enclaves(analysis) for each in _counters_of(analysis, enclave)]


def slot_of(analysis: Analysis, enclave: str, name: str) -> int:
    """In the kernel's table."""
    return len(SECRET_TAGS) + [each[:2] for each in counters(analysis)].index((enclave, name))
