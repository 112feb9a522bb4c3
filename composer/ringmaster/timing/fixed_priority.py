"""Response-time analysis, for deadlines no later than periods."""

from collections.abc import Sequence

from ringmaster.timing.tasks import Costs, Effort, Task, settle


def response_times(tasks: Sequence[Task], costs: Costs) -> list[int | None]:
    """Each task's worst response. None means that a job can outlast its period."""
    effort = Effort()
    responses = []
    for task in tasks:
        loads = [
            (
                costs.per_release
                + (other.budget + costs.per_job) * (other.priority > task.priority),
                other.period,
            )
            for other in tasks
        ]
        own = costs.blocking + task.budget + costs.per_job
        responses.append(settle(own, loads, task.period, effort))
    return responses


def deadline_monotonic(deadlines: Sequence[int]) -> list[int]:
    """Priorities from 1 up. Among equal deadlines, the earlier entry is the more urgent."""
    by_urgency = sorted(range(len(deadlines)), key=deadlines.__getitem__)
    priority_of = {index: len(deadlines) - rank for rank, index in enumerate(by_urgency)}
    return [priority_of[index] for index in range(len(deadlines))]
