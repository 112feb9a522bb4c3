"""Programs that are trusted by their maker's signature, and not by a hash in the firmware."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, enclaves
from ringmaster.analysis.terms import Allocation
from ringmaster.base.units import NANOSECONDS, at_most
from ringmaster.features.feature import Feature, Row, Table
from ringmaster.features.updates import checks
from ringmaster.features.updates.checks import makers_key
from ringmaster.features.vault.analysis import slot_of
from ringmaster.features.vault.update_target import target_of

MAGIC = b"ringmaster-upd1"
_PER_ENCLAVE = 256


class Updatable(NamedTuple):
    key: bytes
    target: bytes
    version: int
    trial: int
    """In ticks."""
    floor: int
    """Its slot in the vault."""

    @property
    def record(self) -> dict[str, object]:
        """For the manifest."""
        return {"key": self.key.hex(), "target": self.target.hex(), "version": self.version}


@dataclass(frozen=True)
class UpdateTables:
    enclaves: Mapping[str, Updatable]
    magic: bytes = MAGIC
    allowance: int = _PER_ENCLAVE


class Updates(Feature):
    name = kernel_source = "updates"
    title = "Signed updates"
    checks = (checks,)

    def is_declared(self, analysis: Analysis) -> bool:
        return any(each.update for each in analysis.system.enclaves.values())

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        for each in (each for each in enclaves(analysis) if each.settings.update):
            yield Allocation((*each.path, "update"), _PER_ENCLAVE)

    def proxy_options(self, analysis: Analysis, enclave: str) -> Iterator[str]:
        if analysis.system.enclaves[enclave].update:
            yield "--updates"

    def tables(self, analysis: Analysis) -> UpdateTables:
        return UpdateTables(
            {
                name: Updatable(
                    makers_key(analysis, name),
                    target_of(analysis, name),
                    update.version,
                    update.trial * analysis.board.timer.frequency // NANOSECONDS,
                    slot_of(analysis, name, ""),
                )
                for name, given in analysis.system.enclaves.items()
                if (update := given.update)
            }
        )

    def manifest_fields(self, analysis: Analysis) -> dict[str, object]:
        return {"updates": {n: each.record for n, each in self.tables(analysis).enclaves.items()}}

    def report(self, analysis: Analysis) -> Iterator[Table]:
        rows = [
            Row(name, (), (str(update.version), at_most(update.trial)))
            for name, given in analysis.system.enclaves.items()
            if (update := given.update)
        ]
        lead = "Whoever has the maker's key can replace these programs, within the same bounds."
        yield Table("updates", lead, ("Updatable", "Version in the image", "Trial"), rows)
