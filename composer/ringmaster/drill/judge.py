"""Holds a drill's measurements against what `check` has promised."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ringmaster.diagnostics import counted, listed
from ringmaster.drill.measure import Figures, Measurements, Played
from ringmaster.drill.scenarios import BOOT, Scenario
from ringmaster.drill.script import Script
from ringmaster.model.units import DURATION
from ringmaster.plan import Plan
from ringmaster.rules.isolation import risks


@dataclass(frozen=True)
class Outcome:
    name: str
    played: Played
    failures: tuple[str, ...]
    was_measured: bool = True

    @property
    def ok(self) -> bool:
        return self.was_measured and not self.failures


@dataclass(frozen=True)
class Drilled:
    product: str
    outcomes: tuple[Outcome, ...]
    bounds: Mapping[str, int | None]
    notes: tuple[str, ...]
    is_emulated: bool = True

    @property
    def ok(self) -> bool:
        return all(outcome.ok for outcome in self.outcomes)


def judge(plan: Plan, script: Script, measured: Measurements) -> Drilled:
    bounds = {e.name: plan.cores[e.core][e.task].bound for e in plan.enclaves}
    outcomes = []
    for scenario, played in zip(script.scenarios, measured.played, strict=False):
        failures = [
            failure
            for name, figures in played.enclaves.items()
            for failure in _broken_promises(name, figures, bounds[name], measured)
        ]
        failures += (f"`{n}` exited with status {s}" for n, s in played.exits.items() if s)
        failures += (
            f"the proxy of `{launcher.enclave}` never attached; --verbose shows why"
            for launcher in plan.linux.launchers
            if launcher.name in played.missing_launchers
        )
        if played.granted or played.first_granted:
            what = f", first {played.first_granted}" * bool(played.first_granted)
            failures.append(
                f"Linux was granted {counted(played.granted, 'forbidden request')}{what}"
            )
        if measured.breakdown and played is measured.played[-1]:
            failures.append(measured.breakdown)
        elif played.enclaves and not played.tried and _can_be_played(plan, scenario):
            failures.append("Linux found nothing to try, so this proves nothing; see --verbose")
        outcomes.append(Outcome(scenario.name, played, tuple(failures), measured.has_figures))
    unplayed = script.scenarios[len(outcomes) :]
    outcomes += (Outcome(scenario.name, Played(), (), was_measured=False) for scenario in unplayed)
    notes = tuple(_notes(plan, script, measured))
    return Drilled(plan.product, tuple(outcomes), bounds, notes, measured.is_emulated)


def _broken_promises(
    name: str, figures: Figures, bound: int | None, measured: Measurements
) -> Iterator[str]:
    if figures.misses:
        yield f"`{name}` missed {counted(figures.misses, 'deadline')}"
    if bound is not None and figures.worst_response > bound:
        took, promised = DURATION.show(figures.worst_response), DURATION.show(bound)
        yield f"`{name}` took {took} to respond, and its bound is {promised}"
    if figures.faults:
        place = measured.fault_lines.get(name, "")
        yield f"`{name}` had {counted(figures.faults, 'fault')}; its last was at {place}"


def _notes(plan: Plan, script: Script, measured: Measurements) -> Iterator[str]:
    """What a pass doesn't show."""
    if plan.proxied and not measured.has_heard_linux:
        yield "without --linux-serial, a proxy that never attached would go unnoticed"
    if accepted := [
        name for name in risks(plan.project) if name in plan.project.system.linux.accept_risk
    ]:
        yield f"no scenario uses {listed(accepted)}, whose risk the description accepts"
    vacuous = [each.name for each in script.scenarios[1:] if not _can_be_played(plan, each)]
    if vacuous:
        yield f"this system gives Linux nothing to try in {listed(vacuous)}"
    attacked = [played.enclaves for played in measured.played[1:] if played.enclaves]
    exits = {name for played in measured.played for name in played.exits}
    for enclave in plan.enclaves if attacked else ():
        name, period = enclave.name, plan.cores[enclave.core][enclave.task].ticks.period
        jobs = sum(enclaves[name].jobs for enclaves in attacked)
        overruns = sum(enclaves[name].overruns for enclaves in attacked)
        if name in exits:
            yield f"`{name}` exited, and was not measured from then on"
        elif 2 * period > script.duration:
            yield f"`{name}` met no worst case: --duration is under two of its periods"
        elif not jobs:
            yield f"`{name}` had no job after the boot: it sleeps, or was never started"
        if plan.features.enclaves[name].threads:
            yield f"`{name}` was measured as a whole; each task can ask `rm_get_stats` for its own"
        elif 0 < overruns < jobs:
            yield f"`{name}` was stopped by its budget in {overruns} of {jobs} jobs"


def _can_be_played(plan: Plan, scenario: Scenario) -> bool:
    if scenario.name == "power":
        return len(plan.powers) < 4
    return scenario is not BOOT and (bool(plan.proxied) or not scenario.needs_proxies)
