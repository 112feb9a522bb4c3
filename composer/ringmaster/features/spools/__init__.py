"""Room for the text that a child had yet to send when it ended."""

from collections.abc import Iterator

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.terms import Allocation
from ringmaster.base.limits import c_constant
from ringmaster.features.feature import Feature
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import known_where

_PER_CHILD = c_constant("templates/secure-os/allowances.h", "SPOOL_ALLOWANCE")


class Spools(Feature):
    name = "spools"
    kernel_source = "spool"
    title = "Children's last text"

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        for name in self.tables(analysis):
            yield Allocation(("enclaves", name, "shared_memory"), _PER_CHILD)

    def is_declared(self, analysis: Analysis) -> bool:
        return bool(self.tables(analysis))

    def tables(self, analysis: Analysis) -> tuple[str, ...]:
        """The children that can print."""
        found = analysis.system.enclaves
        return tuple(known_where(found, lambda name: _needs_spool(found[name])))


def _needs_spool(enclave: Enclave) -> bool:
    return bool(enclave.parent and enclave.shared_memory)
