"""The names by which programs find their channels, tasks, transfers and windows."""

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.terms import Handle
from ringmaster.features.feature import Feature


class Names(Feature):
    name = kernel_source = "names"
    title = "Names of channels, tasks, transfers and regions"

    def is_declared(self, analysis: Analysis) -> bool:
        features = (each for each in analysis.extensions if isinstance(each, Feature))
        return any(each.uses_names and each.is_declared(analysis) for each in features)

    def tables(self, analysis: Analysis) -> dict[str, list[Handle]]:
        """By enclave. Linux's have the empty name."""
        names: dict[str, list[Handle]] = {}
        for handle in dict.fromkeys(h for e in analysis.extensions for h in e.handles(analysis)):
            names.setdefault(handle.owner or "", []).append(handle)
        return names
