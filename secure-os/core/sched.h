/*
 * One core's scheduler. Every task gets one release per period, with a full budget. Yielding or
 * using up the budget ends the job and forfeits the rest, so a task is exactly the sporadic task
 * that the composer analyses. Times are counter ticks. No call here touches hardware, and each
 * takes at most one pass over the core's tasks.
 */
#ifndef SCHED_H
#define SCHED_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCHED_NEVER UINT64_MAX

enum sched_policy {
    SCHED_FIXED_PRIORITY,
    SCHED_EARLIEST_DEADLINE,
};

enum task_state {
    TASK_DORMANT, /* until `woken` is set */
    TASK_WAITING,
    TASK_READY,
    TASK_STOPPED,
};

struct task_stats {
    uint64_t jobs;     /* that have ended */
    uint64_t overruns; /* of those, ended by the budget */
    uint64_t misses;
    uint64_t worst_response;
    uint64_t longest_run;
};

struct task {
    uint64_t period, budget, deadline;
    uint32_t priority;       /* larger is more urgent */
    struct enclave *enclave; /* NULL for Linux's reserve */
    atomic_bool woken;       /* the only field that another core may write */

    enum task_state state;
    uint64_t release; /* of the latest job */
    uint64_t used;    /* by that job */
    struct task_stats stats;
};

struct run_queue {
    enum sched_policy policy;
    struct task *tasks;
    size_t count;
};

struct sched_decision {
    struct task *task; /* NULL when the time is Linux's to keep */
    uint64_t next_release;
};

/* Releases the jobs that are due and picks the most urgent. */
struct sched_decision sched_decide(struct run_queue *queue, uint64_t now);

/* When a decision that starts to run at `start` must be interrupted. */
uint64_t sched_expiry(struct sched_decision decision, uint64_t start);

/* Charges a ready task. Returns true if that used up its budget without a yield. */
bool sched_charge(struct task *task, uint64_t start, uint64_t end, bool yielded);

#endif
