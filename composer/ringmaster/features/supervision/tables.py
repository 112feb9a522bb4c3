"""The kernel's records. Times are in ticks, unless a field says otherwise."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, enclaves
from ringmaster.analysis.entities import kernel_of
from ringmaster.analysis.ownership import device_owners
from ringmaster.analysis.schedule import enclave_cores
from ringmaster.base.limits import abi_constant
from ringmaster.base.units import NANOSECONDS
from ringmaster.features.supervision.analysis import (
    WRITES_PER_CALL,
    all_watched,
    is_supervised,
    start_timeout,
    supervised_peers,
    time_to_stop,
    watched_in,
)
from ringmaster.model.system import Enclave
from ringmaster.plan.linux import ENCLAVE_POWERS
from ringmaster.platform.watchdogs import WATCHDOGS, Write

_WRITE = abi_constant("registers.h", "RM_REGISTER_WRITE")
_LONGEST_DELAY = NANOSECONDS
_NO_LIMIT = 2**64 - 1


class SafeCall(NamedTuple):
    device: int
    arguments: tuple[int, ...]


@dataclass(frozen=True)
class Supervised:
    index: int
    watchdogs: Mapping[int, int]
    start_timeout: int
    safe_state: tuple[SafeCall, ...]
    restarts_after_success: bool
    restarts_after_failure: bool
    limit: int
    delay: int
    longest_delay: int
    reset_after: int
    escalation: str
    powers: tuple[str, ...]
    observes: tuple[int, ...]
    supervises: tuple[int, ...]
    feeds_hardware: bool
    exits_at_once: bool
    """Linux must not put off a safe state or a restart, or trip a watchdog, by a slow `exit`."""


class Hang(NamedTuple):
    name: str
    enclave: int
    task: int | None
    bound: int | None
    """In nanoseconds."""


@dataclass(frozen=True)
class WatchdogPlan:
    base: int
    has_16_bits: bool
    writes: tuple[Write, ...]
    requires: tuple[int, ...]


@dataclass(frozen=True)
class SupervisionTables:
    enclaves: Mapping[str, Supervised]
    called_cores: tuple[int, ...]
    """Those with an enclave that another may restart."""
    hangs: tuple[Hang, ...]
    hardware: WatchdogPlan | None


def supervision_tables(analysis: Analysis) -> SupervisionTables:
    indices = {name: index for index, name in enumerate(analysis.system.enclaves)}
    own = (each for each in enclaves(analysis) if is_supervised(analysis, each))
    hangs = (
        Hang(
            each.name,
            indices[each.enclave],
            each.position if each.task else None,
            time_to_stop(analysis, each.enclave, each.timeout),
        )
        for each in all_watched(analysis)
    )
    return SupervisionTables(
        {each.name: _supervised(analysis, each.name, indices) for each in own},
        tuple(sorted({enclave_cores(analysis)[name] for name in supervised_peers(analysis)})),
        tuple(hangs),
        _hardware(analysis, indices),
    )


def _supervised(analysis: Analysis, name: str, indices: Mapping[str, int]) -> Supervised:
    given, ticks = analysis.system.enclaves[name], kernel_of(analysis).ticks_in
    policy, hardware = given.restart, analysis.system.watchdog

    def bits(peers: Iterable[str]) -> tuple[int, ...]:
        mask = sum({1 << indices[peer] for peer in peers})
        return tuple(mask >> shift & _NO_LIMIT for shift in range(0, len(indices), 64))

    return Supervised(
        index=indices[name],
        watchdogs={each.position: ticks(each.timeout) for each in watched_in(name, given)},
        start_timeout=ticks(start_timeout(name, given)),
        safe_state=tuple(_safe_calls(analysis, given)),
        exits_at_once=any(watched_in(name, given))
        or bool(given.safe_state)
        or given.on_exit != "stop",
        restarts_after_success=given.on_exit == "restart",
        restarts_after_failure=given.on_exit != "stop",
        limit=_NO_LIMIT if policy.limit is None else policy.limit,
        delay=ticks(policy.delay),
        longest_delay=ticks(policy.longest_delay or max(policy.delay, _LONGEST_DELAY)),
        reset_after=ticks(policy.reset_after),
        escalation=ENCLAVE_POWERS.get(policy.then, "0"),
        powers=tuple(power for key, power in ENCLAVE_POWERS.items() if key in given.may),
        observes=bits((*given.observes, *given.supervises)),
        supervises=bits(given.supervises),
        feeds_hardware=bool(hardware and name in hardware.requires),
    )


def _safe_calls(analysis: Analysis, enclave: Enclave) -> Iterator[SafeCall]:
    for name, state in enclave.safe_state.items():
        position = list(device_owners(analysis)).index(name)
        if pins := analysis.board.devices[name].driven_by.pins:
            outputs, levels = (sum({1 << p for p in each}) for each in (state.low, state.high))
            yield SafeCall(position, (2 * pins // 8, outputs | levels | levels << pins))
        accesses = [each.value << 32 | each.offset | _WRITE for each in state.writes]
        for first in range(0, len(accesses), WRITES_PER_CALL):
            batch = accesses[first : first + WRITES_PER_CALL]
            yield SafeCall(position, (len(batch) << 32, *batch))


def _hardware(analysis: Analysis, indices: Mapping[str, int]) -> WatchdogPlan | None:
    wanted, fitted = analysis.system.watchdog, analysis.board.watchdog
    if not wanted or not fitted:
        return None
    kind = WATCHDOGS[fitted.driver]
    requires = tuple(indices[name] for name in dict.fromkeys(wanted.requires))
    writes = kind.writes(wanted.timeout // kind.step)
    return WatchdogPlan(fitted.base, kind.has_16_bits, writes, requires)
