"""The product that is reviewed, with as much of it as its errors leave known."""

from functools import cached_property, partial
from pathlib import Path

from ringmaster import compiler
from ringmaster.analysis.entities import entities
from ringmaster.analysis.reach import risks
from ringmaster.model.system import BASE, NetworkServer
from ringmaster.model.unknown import known


class Subject:
    def __init__(self, path: Path, variant: str | None) -> None:
        self.verdict = verdict = compiler.check(path, variant)
        """As `check` gives it, and so perhaps of other variants too."""
        self.analysis, self.enclaves = verdict.analysis, verdict.enclaves
        self.product = verdict.products[self.analysis.variant]
        self.name = known(lambda: self.analysis.system.name)
        self.title = product_title(self.name or self.analysis.path.name, self.analysis.variant)
        self._systems = [e.analysis.system for e in verdict.products.values() if e.is_known]

    @property
    def linux_may_stop_it(self) -> bool:
        return any({"power-off", "reset"} & {*system.linux.may} for system in self._systems)

    @property
    def linux_may_withhold_a_start(self) -> bool:
        return any(e.start == "proxy" for s in self._systems for e in s.enclaves.values())

    @property
    def accepted_risks(self) -> list[str]:
        """Controllers that Linux keeps, and devices that enclaves drive."""
        products = (e.analysis for e in self.verdict.products.values() if e.is_known)
        linuxs = [name for each in products for name in known(partial(risks, each)) or ()]
        enclaves = (each for system in self._systems for each in system.enclaves.values())
        owned = (n for e in enclaves if not isinstance(e, NetworkServer) for n in e.accept_risk)
        return list(dict.fromkeys((*linuxs, *owned)))

    @cached_property
    def parents(self) -> dict[str, str]:
        """By child, without those whose `parent` a rule refuses."""
        return {
            child.name: each.name for each in entities(self.analysis) for child in each.children
        }


def product_title(name: str, variant: str) -> str:
    return name if variant == BASE else f"{name} ({variant})"
