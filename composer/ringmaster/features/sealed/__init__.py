"""Folders that the enclave's own C library encrypts. The kernel has no part in it but the vault."""

from ringmaster.analysis.core import Analysis
from ringmaster.features.feature import Feature
from ringmaster.features.sealed import checks


class SealedFiles(Feature):
    name, title = "sealed", "Sealed files"
    checks = (checks,)

    def is_declared(self, analysis: Analysis) -> bool:
        return any(each.proxy.sealed for each in analysis.system.enclaves.values())

    def tables(self, analysis: Analysis) -> None:
        return None
