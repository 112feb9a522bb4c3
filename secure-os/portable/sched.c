#include "portable/sched.h"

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
    task->stats.last_response = response;
    task->stats.worst_response = larger(task->stats.worst_response, response);
    task->stats.longest_run = larger(task->stats.longest_run, task->used);
}

static void release_job(struct task *task, uint64_t release)
{
    task->state = TASK_READY;
    task->release = release;
    task->next_release = release + task->period;
    task->allowed = task->budget - task->donated;
    task->used = 0;
}

static void release_again(struct task *task, uint64_t due, uint64_t now)
{
    /* Only an overloaded core gets here with work left. It is late even if `now` is on time. */
    if (task->state == TASK_READY)
        end_job(task, larger(now, task->release + task->deadline + 1));
    /* Periods that passed unseen are lost, not run back to back. */
    uint64_t lost = (now - due) / task->period;

    task->stats.misses += lost;
    release_job(task, due + lost * task->period);
}

/* The period is over, so the task's interrupts may be unmasked. */
static void release_if_woken(struct task *task, uint64_t now)
{
    if (atomic_load_explicit(&task->called, memory_order_relaxed))
        task->wake = earlier(task->wake, now);
    if (task->wake > now && task->listen && !task->listening) {
        task->listening = true;
        if (task->listen(task, true))
            task->wake = task->next_release;
    }
    if (task->wake > now)
        return;
    if (task->listening)
        task->listen(task, false);
    task->listening = false;
    release_again(task, larger(task->wake, task->next_release), now);
}

/* Returns when the task next needs a look. */
static uint64_t release_if_due(struct task *task, uint64_t now)
{
    if (task->state == TASK_STOPPED)
        return SCHED_NEVER;
    if (task->parent) {
        if (task->parent->release >= task->next_release)
            release_again(task, task->parent->release, now);
        return SCHED_NEVER;
    }
    if (task->state == TASK_DORMANT) {
        /* Pairs with the release that publishes its program. */
        if (!atomic_load_explicit(&task->woken, memory_order_acquire))
            return SCHED_NEVER;
        if (now >= task->next_release)
            release_job(task, now);
    } else if (now >= task->next_release) {
        if (task->state == TASK_BLOCKED)
            release_if_woken(task, now);
        else
            release_again(task, task->next_release, now);
    }
    if (task->state != TASK_BLOCKED || (task->listen && !task->listening))
        return task->next_release;
    return larger(task->next_release, task->wake);
}

/* Smaller is more urgent. */
static uint64_t rank(enum sched_policy policy, const struct task *task)
{
    if (policy == SCHED_EARLIEST_DEADLINE)
        return task->release + task->deadline;
    return UINT32_MAX - task->priority;
}

static struct sched_decision decide(const struct run_queue own, uint64_t now)
{
    struct sched_decision decision = {.task = NULL, .next_release = SCHED_NEVER};
    uint64_t best = UINT64_MAX;

    for (size_t i = 0; i < own.count; i++) {
        struct task *task = &own.tasks[i];
        uint64_t next_look = task->next_release;

        /* Most tasks are amid a period, and this loop is part of every bound. */
        if (now >= next_look || (task->state != TASK_WAITING && task->state != TASK_READY) ||
            task->parent) {
            next_look = release_if_due(task, now);
            decision.has_dormant |= task->state == TASK_DORMANT;
        }
        decision.next_release = earlier(decision.next_release, next_look);
        if (task->state == TASK_READY && rank(own.policy, task) < best) {
            best = rank(own.policy, task);
            decision.task = task;
        }
    }
    return decision;
}

__attribute__((flatten)) struct sched_decision sched_decide(struct run_queue *queue, uint64_t now)
{
    return decide(*queue, now);
}

__attribute__((flatten)) struct sched_decision sched_decide_threads(struct task *tasks,
                                                                    size_t count, uint64_t now)
{
    return decide((struct run_queue){SCHED_FIXED_PRIORITY, tasks, count}, now);
}

uint64_t sched_expiry(struct sched_decision decision, uint64_t start)
{
    if (!decision.task)
        return decision.next_release;
    return earlier(decision.next_release, start + decision.task->allowed - decision.task->used);
}

static bool charge(struct task *task, uint64_t time, uint64_t end, bool yielded)
{
    task->used += time;
    bool overran = !yielded && task->used >= task->allowed;

    task->stats.overruns += overran;
    if (yielded || overran)
        end_job(task, end);
    return overran;
}

__attribute__((flatten)) bool sched_charge(struct task *task, uint64_t start, uint64_t end,
                                           bool yielded)
{
    return charge(task, end - start, end, yielded);
}

bool sched_charge_thread(struct task *task, uint64_t time, uint64_t now, bool yielded)
{
    return charge(task, time, now, yielded) || yielded;
}

void sched_block(struct task *task, uint64_t wake)
{
    /* A family is released every period, so its members poll. */
    if (task->parent || task->donated)
        return;
    task->state = TASK_BLOCKED;
    task->wake = wake;
}

void sched_wake(struct task *task, uint64_t now)
{
    task->wake = earlier(task->wake, now);
}

void sched_start_child(struct task *child)
{
    child->state = TASK_WAITING;
    child->next_release = child->parent->release + 1;
    child->parent->donated += child->price;
}

void sched_stop(struct task *task)
{
    if (task->parent && task->state != TASK_STOPPED)
        task->parent->donated -= task->price;
    task->state = TASK_STOPPED;
}
