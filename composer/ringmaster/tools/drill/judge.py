"""Holds a drill's measurements against what `check` has promised."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ringmaster.base.diagnostics import Diagnostic
from ringmaster.base.text import counted, listed, only_if
from ringmaster.base.units import DURATION
from ringmaster.features.supervision.tables import SupervisionTables
from ringmaster.features.tasks import TaskTables
from ringmaster.plan.linux import POWERS
from ringmaster.plan.system import Plan
from ringmaster.tools.drill.exchanges import LATE_REPLIES
from ringmaster.tools.drill.measure import Figures, Measurements, Played
from ringmaster.tools.drill.parts import Part
from ringmaster.tools.drill.scenarios import BOOT, Scenario
from ringmaster.tools.drill.script import Script

_ALL_BUT_HANGS = ("tasks", "chains", "transfers", "exchanges")


@dataclass(frozen=True)
class Outcome:
    name: str
    played: Played
    failures: tuple[str, ...]
    was_measured: bool = True
    rows: Sequence[tuple[Part, Figures]] = ()
    """Each enclave and each part, with its bound."""

    @property
    def ok(self) -> bool:
        return self.was_measured and not self.failures


class Doubt(NamedTuple):
    """What a pass doesn't show of an enclave or a task, and the description doesn't expect."""

    name: str
    text: str


@dataclass(frozen=True)
class Drilled:
    plan: Plan | None = None
    """None if `check` has rejected the system, for the reasons in `diagnostics`."""
    outcomes: Sequence[Outcome] = ()
    notes: tuple[str, ...] = ()
    is_emulated: bool = True
    doubts: tuple[Doubt, ...] = ()
    is_strict: bool = False
    diagnostics: Sequence[Diagnostic] = ()

    @property
    def failures(self) -> list[str]:
        """Those of no one scenario."""
        return [each.text for each in self.doubts if self.is_strict]

    @property
    def ok(self) -> bool:
        return bool(self.plan) and all(each.ok for each in self.outcomes) and not self.failures


def judge(plan: Plan, script: Script, measured: Measurements, is_strict: bool = False) -> Drilled:
    bounds = {e.name: plan.cores[e.core][e.task].bound for e in plan.enclaves}
    outcomes = []
    for scenario, played in zip(script.scenarios, measured.played, strict=False):
        rows = [(Part("enclaves", n, bounds[n]), each) for n, each in played.enclaves.items()]
        # No bound holds for what passes through an enclave that hangs.
        kinds = ("tasks", "hangs") if scenario.name == "hang" else _ALL_BUT_HANGS
        rows += (each for each in played.parts.items() if each[0].kind in kinds)
        failures = [failure for row in rows for failure in _broken_promises(*row, measured)]
        failures += _other_failures(plan, scenario, played, measured)
        outcomes.append(Outcome(scenario.name, played, tuple(failures), measured.has_figures, rows))
    unplayed = script.scenarios[len(outcomes) :]
    outcomes += (Outcome(scenario.name, Played(), (), was_measured=False) for scenario in unplayed)
    doubts = (*_doubts_from_stops(plan, measured), *_doubts(plan, script, measured))
    notes = (*_notes(plan, script, measured), *(each.text for each in doubts if not is_strict))
    return Drilled(plan, outcomes, notes, measured.is_emulated, doubts, is_strict)


def _other_failures(
    plan: Plan, scenario: Scenario, played: Played, measured: Measurements
) -> Iterator[str]:
    yield from (f"`{name}` exited with status {s}" for name, s in played.exits.items() if s)
    for launcher in plan.linux.launchers:
        if launcher.name in played.missing_launchers:
            yield f"the proxy of `{launcher.enclave}` never attached; --verbose shows why"
    if played.granted or played.first_granted:
        what = only_if(played.first_granted, f", first {played.first_granted}")
        yield f"Linux was granted {counted(played.granted, 'forbidden request')}{what}"
    yield from _network_failures(plan, scenario, played, measured)
    if scenario.name == "registers":
        for name in measured.changed_registers:
            yield f"Linux has set the secure world's {name.upper()}"
    if measured.breakdown and played is measured.played[-1]:
        yield measured.breakdown
    elif played.enclaves and not played.tried and _can_be_played(plan, scenario):
        yield "Linux found nothing to try, so this proves nothing; see --verbose"


def _network_failures(
    plan: Plan, scenario: Scenario, played: Played, measured: Measurements
) -> Iterator[str]:
    if played.forgeries:
        yield f"Linux has put {counted(played.forgeries, 'forged frame')} on the wire"
    if scenario.name == "network-flood" and measured.has_peers and not played.frames_from_linux:
        yield "none of Linux's frames reached the wire, so this proves nothing"
    for server in (each.name for each in plan.enclaves if each.is_server and scenario is not BOOT):
        if (figures := played.enclaves.get(server)) and figures.overruns:
            yield f"`{server}` ran out of budget: the board file's `frame_costs` are too low"


def _broken_promises(part: Part, figures: Figures, measured: Measurements) -> Iterator[str]:
    name, bound = part.title, part.bound
    is_ping = part.kind == "exchanges" and "/" in part.name
    excuse = only_if(is_ping, f"; if it doesn't read in every job, add `expect: [{LATE_REPLIES}]`")
    if figures.misses and part.kind == "exchanges":
        yield f"`{name}` had no reply to {counted(figures.misses, 'request')}{excuse}"
    elif figures.misses:
        yield f"`{name}` missed {counted(figures.misses, 'deadline')}"
    if bound is not None and figures.worst_response > bound:
        took, promised = DURATION.show(figures.worst_response), DURATION.show(bound)
        what = "to stop" if part.kind == "hangs" else "to respond"
        yield f"`{name}` took {took} {what}, and its bound is {promised}{excuse}"
    if figures.faults:
        place = measured.fault_lines.get(name, "")
        yield f"`{name}` had {counted(figures.faults, 'fault')}; its last was at {place}"


def _notes(plan: Plan, script: Script, measured: Measurements) -> Iterator[str]:
    """What a pass doesn't show."""
    if plan.proxied and not measured.has_heard_linux:
        yield "without --linux-serial, a missing proxy or a half-played scenario goes unnoticed"
    if plan.board.nics and not measured.has_peers:
        yield "only QEMU's networks have a peer, which times the replies and looks for forgeries"
    if accepted := plan.linux.accepted_risks:
        yield f"no scenario uses {listed(accepted)}, whose risk the description accepts"
    if plan.linux.confined_masters and not measured.is_emulated:
        yield f"no scenario tests that the SMMU confines {listed(plan.linux.confined_masters)}"
    supervised = plan.tables(SupervisionTables).enclaves
    if mighty := [
        name for name, each in supervised.items() if each.powers or each.escalation != "0"
    ]:
        yield f"in a drill, {listed(mighty)} can't stop the machine or restart Linux"
    for played in measured.played:
        for part in (p for p, each in played.parts.items() if p.kind == "hangs" and not each.jobs):
            yield f"`{part.name}` finished no job, so it could not be made to hang"
    vacuous = [each.name for each in script.scenarios[1:] if not _can_be_played(plan, each)]
    if vacuous:
        yield f"this system gives Linux nothing to try in {listed(vacuous)}"
    if script.unread_registers and any(each.name == "secure-reads" for each in script.scenarios):
        yield f"`secure-reads` left out {counted(script.unread_registers, 'device')}"
    for scenario, played in zip(script.scenarios, measured.played, strict=False):
        if played.left_out:
            yield f"`{scenario.name}` was played in part: Linux could not {played.left_out}"
    if not (attacked := _attacked(measured)):
        return
    # Any other status is a failure, after which it may have restarted.
    exits = {name for each in measured.played for name, status in each.exits.items() if not status}
    for enclave in plan.enclaves:
        if enclave.name in exits:
            yield f"`{enclave.name}` exited, and was not measured from then on"
        elif 2 * plan.cores[enclave.core][enclave.task].ticks.period > script.duration:
            yield f"`{enclave.name}` met no worst case: --duration is under two of its periods"
    for part in (part for part in script.parts.rows if part.kind != "tasks"):
        if not any(played.parts[part].jobs for played in attacked):
            yield f"nothing went through `{part.title}` after the boot"


def _attacked(measured: Measurements) -> list[Played]:
    return [played for played in measured.played[1:] if played.enclaves]


def _doubts_from_stops(plan: Plan, measured: Measurements) -> Iterator[Doubt]:
    for name, expect in ((each.name, each.expect) for each in plan.enclaves):
        if (count := measured.restarts.get(name)) and "restarts" not in expect:
            yield Doubt(name, f"`{name}` had {counted(count, 'restart')} from its supervisor")
        if name in measured.unloaded and "no-jobs" not in expect:
            yield Doubt(name, f"`{name}` stopped for an update, and Linux had not started it again")


def _doubts(plan: Plan, script: Script, measured: Measurements) -> Iterator[Doubt]:
    hung = measured.played[script.number_of("hang") or len(measured.played) :][:1]
    if not (attacked := [each for each in _attacked(measured) if not any(each is h for h in hung)]):
        return
    rows = {
        each.name: [played.enclaves[each.name] for played in attacked] for each in plan.enclaves
    }
    for part in (part for part in script.parts.rows if part.kind == "tasks"):
        rows[part.name] = [played.parts[part] for played in attacked]
    for part in (each for each in attacked[-1].parts if each.kind == "exchanges" and each.bound):
        if not any(played.parts[part].jobs for played in attacked):
            yield Doubt(part.title, f"`{part.name}` answered no ping: it never reads its network")
    enclaves = {each.name: each for each in plan.enclaves}
    for name, figures in rows.items():
        enclave = enclaves[name.partition("/")[0]]
        jobs, overruns = sum(each.jobs for each in figures), sum(each.overruns for each in figures)
        # An enclave with tasks waits for them, on its budget.
        may_overrun = "overruns" in enclave.expect or name in plan.tables(TaskTables).enclaves
        if not jobs and "no-jobs" not in enclave.expect:
            reason = "it sleeps, has ended, or was never started"
            yield Doubt(name, f"`{name}` had no job after the boot: {reason}")
        elif overruns >= jobs > 0 and not may_overrun:
            yield Doubt(name, f"`{name}` never finished a job: its budget stopped all {jobs}")
        elif overruns and not may_overrun:
            yield Doubt(name, f"`{name}` was stopped by its budget in {overruns} of {jobs} jobs")


def _can_be_played(plan: Plan, scenario: Scenario) -> bool:
    if scenario.name == "power":
        return len(plan.linux.powers) < len(POWERS)
    return scenario is not BOOT and (bool(plan.proxied) or not scenario.needs_proxies)
