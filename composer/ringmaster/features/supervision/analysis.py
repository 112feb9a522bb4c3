"""Which threads are watched, what a safe state costs, and how soon a hang reaches it."""

from collections.abc import Iterator
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, Entry, derived, enclaves
from ringmaster.analysis.schedule import enclave_timings
from ringmaster.base.limits import abi_constant
from ringmaster.base.units import NANOSECONDS, divide_up
from ringmaster.model.supervision import SafeState
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import each_known
from ringmaster.syntax.node import Place

WRITES_PER_CALL = abi_constant("registers.h", "RM_MOST_REGISTER_ACCESSES")
_START_TIMEOUT = NANOSECONDS


class Watched(NamedTuple):
    enclave: str
    task: str | None
    position: int
    """Among the enclave's tasks."""
    timeout: int
    place: Place

    @property
    def name(self) -> str:
        return f"{self.enclave}/{self.task}" if self.task else self.enclave


def watched_in(name: str, enclave: Enclave) -> Iterator[Watched]:
    own = ("enclaves", name, "watchdog")
    if enclave.watchdog and not enclave.tasks:
        yield Watched(name, None, 0, enclave.watchdog, own)
    for position, (task, given) in enumerate(enclave.tasks.items()):
        if timeout := given.watchdog or enclave.watchdog:
            place = ("enclaves", name, "tasks", task, "watchdog") if given.watchdog else own
            yield Watched(name, task, position, timeout, place)


@derived
def all_watched(analysis: Analysis) -> list[Watched]:
    return list(each_known(enclaves(analysis), lambda each: watched_in(each.name, each.settings)))


def start_timeout(name: str, enclave: Enclave) -> int:
    timeouts = (each.timeout for each in watched_in(name, enclave))
    return enclave.start_timeout or max([_START_TIMEOUT, *timeouts])


def time_to_stop(analysis: Analysis, enclave: str, timeout: int) -> int | None:
    """The kernel looks at the start of each time slice, so within a period and a response."""
    if not (timing := enclave_timings(analysis).get(enclave)):
        return None
    tick = divide_up(NANOSECONDS, analysis.board.timer.frequency)
    return timeout + tick + timing.window


def calls_for(state: SafeState) -> int:
    return divide_up(len(state.writes), WRITES_PER_CALL) or 1


@derived
def supervised_peers(analysis: Analysis) -> set[str]:
    return set(each_known(enclaves(analysis), lambda each: each.settings.supervises))


def is_supervised(analysis: Analysis, enclave: Entry[Enclave]) -> bool:
    """Whether the kernel needs a record for it."""
    name, given = enclave.name, enclave.settings
    has_policy = given.on_exit != "stop" or given.restart.model_fields_set or given.safe_state
    has_rights = given.observes or given.supervises or given.may
    is_watched = any(watched_in(name, given)) or name in supervised_peers(analysis)
    return bool(has_policy or has_rights or is_watched)
