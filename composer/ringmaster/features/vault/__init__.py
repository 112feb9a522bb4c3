"""The device's secret, and counters that outlast a boot."""

from collections.abc import Iterator
from dataclasses import dataclass

from ringmaster.analysis.core import Analysis, enclaves
from ringmaster.analysis.terms import Allocation, Handle
from ringmaster.base.limits import NAME_BYTES
from ringmaster.features.feature import Feature, Row, Table, joined
from ringmaster.features.vault import checks
from ringmaster.features.vault.analysis import GENERATION_TAG, SECRET_TAGS, counters, slot_of, uses


@dataclass(frozen=True)
class VaultTables:
    base: int
    sector_size: int
    shared_secret: str | None
    tags: tuple[int, ...]
    generation_tag: int
    slots: dict[str, tuple[int, int]]
    """The first of those that each enclave may use, and their number."""
    has_keys: tuple[str, ...]


class Vault(Feature):
    name = kernel_source = "vault"
    title = "The vault"
    checks = (checks,)
    uses_names = True

    def is_declared(self, analysis: Analysis) -> bool:
        return any(uses(each.settings) for each in enclaves(analysis))

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        if self.is_declared(analysis):
            yield Allocation(("enclaves",), len(counters(analysis)) * NAME_BYTES, page_tables=3)

    def handles(self, analysis: Analysis) -> Iterator[Handle]:
        for owner in dict.fromkeys(each.enclave for each in counters(analysis)):
            for number, name in enumerate(_names_of(analysis, owner)):
                yield Handle(owner, name, "COUNTER", number)

    def secret_files(self, analysis: Analysis) -> Iterator[str]:
        is_needed = self.is_declared(analysis) and not analysis.board.secure_flash
        return filter(None, [analysis.system.vault.secret] * is_needed)

    def tables(self, analysis: Analysis) -> VaultTables:
        flash, found = analysis.board.secure_flash, counters(analysis)
        named = {each.enclave: _names_of(analysis, each.enclave) for each in found if each.name}
        return VaultTables(
            flash.base if flash else 0,
            flash.sector_size if flash else 0,
            next(self.secret_files(analysis), None),
            (*SECRET_TAGS, *(each.tag for each in found)),
            GENERATION_TAG,
            {owner: (slot_of(analysis, owner, own[0]), len(own)) for owner, own in named.items()},
            tuple(n for n, e in analysis.system.enclaves.items() if any(uses(e).values())),
        )

    def report(self, analysis: Analysis) -> Iterator[Table]:
        rows = [
            Row(name, (joined(place[-1] for place in uses(given)), joined(given.proxy.sealed)))
            for name, given, *_ in enclaves(analysis)
            if uses(given)
        ]
        lead = "Each device has a secret of its own, and counters, where Linux can't reach them."
        if not analysis.board.secure_flash:
            lead = (
                "The board has no vault, and that risk is accepted: all devices share their keys, "
                "and after a reset Linux can bring back old sealed files and old updates."
            )
        yield Table("vault", lead, ("Enclave", "Uses the vault for", "Sealed folders"), rows)


def _names_of(analysis: Analysis, enclave: str) -> list[str]:
    return [each.name for each in counters(analysis) if each.enclave == enclave and each.name]
