"""The longest from a release to the job's first instruction, stage by stage."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ringmaster.timing.core import Core
from ringmaster.timing.edf import section_due_after
from ringmaster.timing.fixed_priority import section_below
from ringmaster.timing.tasks import Effort, NotProven, Task, loads_above, settle

_MOST_TASKS_SOLVED = 32
_STEPS = 100_000


class Activation(NamedTuple):
    section: int
    """A less urgent task's atomic section, or a transfer."""
    call: int
    """A call that the kernel has begun to serve."""
    interrupt: int
    """The decision that its release causes."""
    switch: int
    others: int
    """More urgent jobs, and other tasks' interrupts."""

    @property
    def total(self) -> int:
        return sum(self)

    def until(self, total: int) -> "Activation":
        return self._replace(others=self.others + total - self.total)


def activations(core: Core, responses: Iterable[int | None]) -> list[Activation | None]:
    """For each of its tasks that has a response."""
    sections = [task for task in core.tasks if task.section]
    return [
        _activation(core, sections, index, response) if response else None
        for index, response in enumerate(responses)
    ]


def _activation(core: Core, sections: Sequence[Task], index: int, response: int) -> Activation:
    task, costs = core.tasks[index], core.costs
    call = min(core.kernel.longest_call, costs.blocking)
    switches = costs.blocking - call + core.kernel.switch
    # A job that ends by its response has begun its budget earlier, and that pays for entering it.
    total = (
        response - task.budget + max(0, core.kernel.switch + costs.per_interrupt - costs.per_job)
    )
    if core.kernel.policy == "edf":
        section = section_due_after(task.deadline, sections)
    else:
        section = section_below(task, sections)
    own = section + call + switches + costs.per_interrupt
    if core.kernel.policy == "fp" and len(core.tasks) <= _MOST_TASKS_SOLVED:
        loads = loads_above(task, core.tasks, costs)
        with suppress(NotProven):
            # One more, since a job that is released just as this one would start goes first.
            if end := settle(own + 1, loads, total + 1, Effort(_STEPS)):
                total = end - 1
    interrupt = (1 + task.extra_interrupts) * costs.per_interrupt
    known = section, call, interrupt, switches
    return Activation(*known, others=max(0, total - sum(known)))
