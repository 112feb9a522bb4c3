#include "core/sched.h"

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void end_job(struct task *task, uint64_t now)
{
    uint64_t response = now - task->release;

    task->state = TASK_WAITING;
    task->stats.jobs++;
    task->stats.misses += response > task->deadline;
    task->stats.worst_response = larger(task->stats.worst_response, response);
    task->stats.longest_run = larger(task->stats.longest_run, task->used);
}

static void release_job(struct task *task, uint64_t release)
{
    task->state = TASK_READY;
    task->release = release;
    task->used = 0;
}

static void release_if_due(struct task *task, uint64_t now)
{
    if (task->state == TASK_STOPPED)
        return;
    if (task->state == TASK_DORMANT) {
        if (atomic_load_explicit(&task->woken, memory_order_relaxed))
            release_job(task, now);
        return;
    }
    uint64_t elapsed = now - task->release;

    if (elapsed < task->period)
        return;
    /* Only an overloaded core gets here with work left. It is late even if `now` is on time. */
    if (task->state == TASK_READY)
        end_job(task, larger(now, task->release + task->deadline + 1));
    /* Periods that passed unseen are lost, not run back to back. */
    task->stats.misses += elapsed / task->period - 1;
    release_job(task, now - elapsed % task->period);
}

static bool more_urgent(enum sched_policy policy, const struct task *a, const struct task *b)
{
    if (policy == SCHED_EARLIEST_DEADLINE)
        return a->release + a->deadline < b->release + b->deadline;
    return a->priority > b->priority;
}

struct sched_decision sched_decide(struct run_queue *queue, uint64_t now)
{
    struct sched_decision decision = {.task = NULL, .next_release = SCHED_NEVER};

    for (size_t i = 0; i < queue->count; i++) {
        struct task *task = &queue->tasks[i];

        release_if_due(task, now);
        if (task->state == TASK_DORMANT || task->state == TASK_STOPPED)
            continue;
        decision.next_release = earlier(decision.next_release, task->release + task->period);
        if (task->state == TASK_READY &&
            (!decision.task || more_urgent(queue->policy, task, decision.task)))
            decision.task = task;
    }
    return decision;
}

uint64_t sched_expiry(struct sched_decision decision, uint64_t start)
{
    if (!decision.task)
        return decision.next_release;
    return earlier(decision.next_release, start + decision.task->budget - decision.task->used);
}

bool sched_charge(struct task *task, uint64_t start, uint64_t end, bool yielded)
{
    task->used += end - start;
    bool overran = !yielded && task->used >= task->budget;

    task->stats.overruns += overran;
    if (yielded || overran)
        end_job(task, end);
    return overran;
}
