"""From what the probe has measured to values for the description."""

from collections.abc import Iterator

from ringmaster.base.addresses import whole_pages
from ringmaster.base.limits import MINIMUM_STACK, PAGE, RING_BYTES
from ringmaster.base.text import counted
from ringmaster.base.units import NANOSECONDS, divide_up
from ringmaster.features.tasks import TaskTables
from ringmaster.model.board import Overheads
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan
from ringmaster.tools.drill.measure import Measurements, Usage
from ringmaster.tools.profile.record import CAVEAT, Grant, Profile, Use
from ringmaster.tools.records import Stamp

_LEAST_SHARED = RING_BYTES + PAGE


class Proposer:
    def __init__(
        self, plan: Plan, overheads: Overheads, measured: Measurements, margin: int
    ) -> None:
        self._plan, self._overheads, self._measured, self._margin = (
            plan,
            overheads,
            measured,
            margin,
        )
        self._threads = plan.tables(TaskTables).enclaves

    def profile(self) -> Profile:
        plan, usage = self._plan, self._measured.usage
        tasks = {
            f"{name}/{task}": self._of_task(usage[f"{name}/{task}"], given.budget)
            for name, own in self._threads.items()
            for task, given in own.tasks.items()
        }
        return Profile(
            system=Stamp(name=plan.name, variant=plan.variant, digest=plan.digest),
            emulated=self._measured.is_emulated,
            margin_percent=self._margin,
            enclaves={each.name: self._of_enclave(each) for each in plan.enclaves},
            tasks=tasks,
            notes=[CAVEAT, *self._notes()],
        )

    def _raised(self, value: int) -> int:
        return divide_up(value * (100 + self._margin), 100)

    def _budget(self, used: Usage, more: int = 0) -> int | None:
        """To two digits, and in whole microseconds."""
        if not used.jobs:
            return None
        time = max(self._raised(_longest(used)), self._overheads.minimum_budget) + more
        step: int = max(10 ** (len(str(time)) - 2), 1000)
        return divide_up(time, step) * step

    def _stack(self, used: Usage) -> int:
        return whole_pages(self._raised(used.stack) + PAGE // 4)

    def _of_task(self, used: Usage, budget: int) -> Use:
        return Use(
            jobs=used.jobs,
            longest_run_ns=_longest(used),
            stack_bytes=used.stack,
            granted=Grant(budget_ns=self._nanoseconds(budget)),
            proposed=Grant(
                budget_ns=self._budget(used), stack_bytes=self._stack(used) if used.jobs else None
            ),
        )

    def _nanoseconds(self, ticks: int) -> int:
        return ticks * NANOSECONDS // self._plan.board.timer_hz

    def _of_enclave(self, enclave: EnclavePlan) -> Use:
        used, room = self._measured.usage[enclave.name], enclave.room
        has_tasks = enclave.name in self._threads
        return Use(
            jobs=used.jobs,
            longest_run_ns=used.longest_run if has_tasks else _longest(used),
            start_up_ns=used.start_up,
            stack_bytes=used.stack,
            heap_bytes=used.heap,
            memory_bytes=used.room
            and room.memory - used.room + used.heap + whole_pages(used.stack),
            shared_bytes=used.shared,
            granted=Grant(
                budget_ns=enclave.budget,
                stack_bytes=room.stack,
                memory_bytes=room.memory,
                shared_memory_bytes=enclave.quota_pages * PAGE or None,
            ),
            # A network's server is sized for its worst case, by `check`.
            proposed=self._proposal(enclave, used)
            if used.room and not enclave.is_server
            else Grant(),
        )

    def _proposal(self, enclave: EnclavePlan, used: Usage) -> Grant:
        room, tasks = enclave.room, self._plan.cores[enclave.core]
        prices = sum(each.price for each in tasks if each.parent == enclave.task)
        stack = max(self._stack(used), MINIMUM_STACK)
        # The key is the size of each pthread's stack too, and those aren't measured.
        has_pthreads = enclave.runtime.has_libc and (
            enclave.name in self._threads or room.least_heap > enclave.runtime.least_heap
        )
        stack = max(stack, room.stack or 0) if has_pthreads else stack
        least_heap = room.least_heap + room.memory - room.own_memory
        heap = max(whole_pages(self._raised(used.heap)), whole_pages(least_heap))
        shared = whole_pages(self._raised(max(used.shared - RING_BYTES, 0))) + RING_BYTES
        return Grant(
            budget_ns=None
            if enclave.name in self._threads
            else self._budget(used, self._nanoseconds(prices)),
            stack_bytes=stack,
            memory_bytes=room.memory - used.room + heap + stack + PAGE,
            shared_memory_bytes=max(shared, _LEAST_SHARED) if used.shared else None,
        )

    def _notes(self) -> Iterator[str]:
        plan, measured = self._plan, self._measured
        if measured.is_emulated:
            yield "QEMU counts 8ns an instruction, so measure times on the board, with --serial"
        for name, used in measured.usage.items():
            if name in self._threads:
                yield f"`{name}` has tasks: give them their budgets, and give it `budget: auto`"
            elif not used.jobs and used.unfinished:
                yield f"`{name}` finished no job after its start-up, so no budget is proposed"
            elif not used.jobs:
                yield f"`{name}` had no job after its start-up, so no budget is proposed"
        for enclave in plan.enclaves:
            name = enclave.name
            if faults := sum(
                each.enclaves[name].faults for each in measured.played if each.enclaves
            ):
                place = measured.fault_lines.get(name)
                yield f"`{name}` had {counted(faults, 'fault')}; its last was at {place}"
            if restarts := measured.restarts.get(name):
                yield f"`{name}` had {counted(restarts, 'restart')} from its supervisor"
            if (
                enclave.has_proxy
                and measured.usage[name].shared == enclave.quota_pages * PAGE > _LEAST_SHARED
            ):
                yield f"`{name}` took all its shared memory, and might use more"


def _longest(used: Usage) -> int:
    """A job that was under way at the end has taken at least that long."""
    return max(used.longest_run, used.unfinished)
