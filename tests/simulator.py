"""One core, simulated from event to event. It shares no code with the analyses."""

import math
import random
from dataclasses import dataclass


@dataclass
class Job:
    task: int
    release: int
    left: int
    tie_break: float


def worst_responses(
    tasks, policy, until, per_job=0, per_interrupt=0, blocking=0, leaving_linux=0, seed=None
):
    """Each task's worst response; infinite if a job is still at work at its task's next release.

    With no seed, all start together and then keep their periods. With one, releases come late at
    random and equal deadlines go either way. Blocking holds up the start of every busy stretch,
    and an extra interrupt comes before any job. A task with two of those has the first a period
    after its last release, however late the next one is. The last comes with the release.
    """
    chance = random.Random(seed)

    def delay(task):
        return 0 if seed is None or chance.random() < 0.7 else chance.randrange(task.period)

    def urgency(job):
        task = tasks[job.task]
        return task.priority if policy == "fp" else -(job.release + task.deadline), job.tie_break

    releases = [delay(task) for task in tasks]
    unmaskings = [0 if task.extra_interrupts == 2 else math.inf for task in tasks]
    worst, jobs, kernel_work, now = [0] * len(tasks), [], 0, 0
    while now <= until:
        for index, task in enumerate(tasks):
            if unmaskings[index] == now:
                kernel_work += per_interrupt + blocking * (not jobs and not kernel_work)
                unmaskings[index] = math.inf
            if releases[index] == now:
                if any(job.task == index for job in jobs):
                    worst[index] = math.inf
                kernel_work += blocking * (not jobs and not kernel_work)
                kernel_work += per_interrupt * (task.extra_interrupts > 0)
                order = -now if policy == "fp" else chance.random()
                work = task.budget + per_job + leaving_linux * task.is_linux
                jobs.append(Job(index, now, work, order))
                releases[index] = now + task.period + delay(task)
                if task.extra_interrupts == 2:
                    unmaskings[index] = now + task.period
        step = min(releases + unmaskings) - now
        if kernel_work:
            step = min(step, kernel_work)
            kernel_work -= step
        elif jobs:
            job = max(jobs, key=urgency)
            step = min(step, job.left)
            job.left -= step
            if not job.left:
                jobs.remove(job)
                worst[job.task] = max(worst[job.task], now + step - job.release)
        now += step
    return worst
