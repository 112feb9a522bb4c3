"""A supervised run: when it ends, and whether it has passed."""

import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ringmaster.base.errors import RingmasterError
from ringmaster.base.text import counted, listed, visible
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan
from ringmaster.tools.native.devices import Connection, terminal_for
from ringmaster.tools.native.output import Output
from ringmaster.tools.native.supervisor import Supervisor

_LOOK = 0.05  # seconds between looks at the clock
_REPORT_PATIENCE = 30.0  # seconds for which a sanitizer may word its report


@dataclass(frozen=True)
class Goal:
    """A run that has none of these lasts until every enclave has ended."""

    texts: tuple[str, ...] = ()
    exits: tuple[str, ...] = ()
    duration: float | None = None
    timeout: float | None = None
    allows_faults: bool = False

    @property
    def awaits(self) -> bool:
        return bool(self.texts or self.exits)


def run_system(
    plan: Plan,
    programs: Mapping[str, Path],
    connections: Sequence[Connection],
    goal: Goal,
    debugged: EnclavePlan | None,
) -> None:
    """Returns if the run has passed."""
    output = Output(goal.texts, has_labels=len(programs) > 1)
    with ExitStack() as stack:
        terminals = [stack.enter_context(terminal_for(each)) for each in connections]
        supervisor = Supervisor(plan, programs, terminals, output, debugged)
        stack.callback(supervisor.stop)
        supervisor.start()
        if debugged:
            _serve_until_gdb_ends(supervisor, output, debugged)
            return
        is_in_time = _serve(supervisor, output, goal)
        patience = time.monotonic() + _REPORT_PATIENCE
        while supervisor.is_amid_report and time.monotonic() < patience:
            supervisor.serve(_LOOK)
    if supervisor.failures:
        *others, last = reversed(supervisor.failures)
        for failure in others:
            output.say(str(failure))
        raise last
    _judge(supervisor, output, goal, is_in_time)


def _serve_until_gdb_ends(supervisor: Supervisor, output: Output, debugged: EnclavePlan) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is meant for gdb
    while debugged.name not in supervisor.exited and supervisor.has_enclaves:
        supervisor.serve(_LOOK)
        while supervisor.failures:
            output.say(str(supervisor.failures.pop(0)))


def _serve(supervisor: Supervisor, output: Output, goal: Goal) -> bool:
    """Returns False if the timeout has passed. A duration leaves out the time to load."""
    started = time.monotonic()
    while supervisor.has_enclaves and not supervisor.failures:
        if goal.awaits and output.has_finished_their_lines and supervisor.exited >= {*goal.exits}:
            break
        now, ends = time.monotonic(), [time.monotonic() + _LOOK]
        if goal.timeout is not None:
            if now >= started + goal.timeout:
                return False
            ends.append(started + goal.timeout)
        if goal.duration is not None and supervisor.power_on is not None:
            if now >= (end := supervisor.power_on / 1e9 + goal.duration):
                break
            ends.append(end)
        supervisor.serve(min(ends) - now)
    return True


def _judge(supervisor: Supervisor, output: Output, goal: Goal, is_in_time: bool) -> None:
    if supervisor.handled_faults and not goal.allows_faults:
        faults = (
            f"`{n}` has had {counted(x, 'fault')}" for n, x in supervisor.handled_faults.items()
        )
        raise RingmasterError(", and ".join(faults), "if that is meant, give --allow-faults")
    lacks = [f"`{name}` has not exited" for name in goal.exits if name not in supervisor.exited]
    if not output.has_shown_all:
        what = listed(goal.texts) if len(goal.texts) == 1 else f"all of {listed(goal.texts)}"
        lacks.append(f"the output has not shown {what}")
    if lacks or not (is_in_time or goal.awaits):
        cause = "every enclave has ended"
        if not is_in_time:
            cause = f"the timeout of {goal.timeout:g}s has passed"
        raise RingmasterError(visible(", and ".join([cause, *lacks])))
