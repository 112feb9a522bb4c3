/*
 * One core's scheduler. A task is released at max(wake, previous release + period), with a full
 * budget. Yielding, blocking or using up the budget ends the job and forfeits the rest, so a task
 * is exactly the sporadic task that the composer analyses.
 *
 * A child follows its parent in the queue, with the same period, deadline and priority. It is
 * released with the parent, whose budget is less by the child's price: together they are one task.
 *
 * Times are counter ticks. A job is released only once it is the most urgent, and dates from when
 * it was due. So a decision touches one task, and only a more urgent release ends a time slice.
 * Under either policy it descends trees, and passes over no list of tasks.
 *
 * Invariant (proofs/cbmc/sched.c): a ready task has used less than it is allowed, and is allowed no
 * more than its budget. Only a decision releases a job, at least a period after the last. It picks
 * the most urgent job that is due, whose time slice ends by the end of its budget and by the next
 * release of a more urgent one. Interrupts are unmasked only while a task is blocked past its
 * period.
 */
#pragma once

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
    TASK_WAITING, /* for the period's end */
    TASK_READY,
    TASK_BLOCKED, /* until the period's end and `wake` */
    TASK_STOPPED,
};

struct task_stats {
    uint64_t jobs;     /* that have ended */
    uint64_t overruns; /* of those, ended by the budget */
    uint64_t misses;
    uint64_t last_response, worst_response;
    uint64_t longest_run;
};

struct task {
    uint64_t period, budget, deadline;
    uint64_t phase;          /* if not 0, each release is this far past a multiple of the period */
    uint32_t rank;           /* 0 is the most urgent, or has EDF's shortest deadline */
    struct enclave *enclave; /* NULL for Linux's reserve, and for a bus server */
    const struct bus *bus;   /* the bus, if this task is its server */
    struct task *parent;
    uint64_t price; /* a child's budget and overheads */
    /* If interrupts wake it: unmasks or masks them. Returns whether one is raised. */
    bool (*listen)(struct task *task, bool on);
    /* The only fields that another core may write, before `has_news`. The second ends a block. */
    atomic_bool woken, called;

    bool listening;
    enum task_state state;
    struct run_queue *queue;
    uint64_t release;       /* of the latest job */
    uint64_t allowed, used; /* that job's budget */
    uint64_t next_release;  /* at the earliest */
    uint64_t wake;
    uint64_t donated;
    struct task_stats stats;
};

struct run_queue {
    enum sched_policy policy;
    struct task *tasks;
    size_t count;
    size_t ranks; /* a power of two */
    struct task **ranked;
    /* From `ranks` on, when each rank's job is due. Node n has the earlier of 2n and 2n + 1. */
    uint64_t *due;
    uint64_t *deadlines; /* the same of those jobs' deadlines, and NULL unless it is EDF */

    uint64_t start; /* of a dormant task, at the earliest */
    size_t dormant, unseen;
    atomic_bool has_news;
};

struct sched_decision {
    struct task *task; /* NULL when the time is Linux's to keep */
    uint64_t until;    /* if that is now, decide again */
};

static inline uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Takes one pass over the tasks. */
void sched_start(struct run_queue *queue, uint64_t start);

struct sched_decision sched_decide(struct run_queue *queue, uint64_t now);

/* When a decision that starts to run at `start` must be interrupted. */
uint64_t sched_expiry(struct sched_decision decision, uint64_t start);

/* Charges a ready task. Returns true if that used up its budget without a yield. */
bool sched_charge(struct task *task, uint64_t start, uint64_t end, bool yielded);

/*
 * The same two for an enclave's threads, which the probe and the trace must not take for a core's
 * tasks. The second returns true if the job has ended.
 */
struct sched_decision sched_decide_threads(struct run_queue *queue, uint64_t now);
bool sched_charge_thread(struct task *task, uint64_t time, uint64_t now, bool yielded);

/* After a yield: puts off the next release until `wake`, an interrupt or sched_wake. */
void sched_block(struct task *task, uint64_t wake);

void sched_wake(struct task *task, uint64_t now);
/* Until `woken` is set again. */
void sched_make_dormant(struct task *task);
/* For a lock's ceiling: a ready task also has that vacant rank, until this is called with NULL. */
void sched_lend_rank(struct run_queue *queue, size_t rank, struct task *task);

/* Budget changes hands at the parent's next release, both when a child starts and when it stops. */
void sched_start_child(struct task *child);
void sched_stop(struct task *task);
