/*
 * An enclave's tasks: threads that share its memory and its time slices. They are scheduled as a
 * core's tasks are, by fixed priority, and `main` has what they leave. The running one's registers
 * are the enclave's own `context`.
 *
 * A lock raises its holder to the lock's ceiling, so no task finds one held, and each job is
 * blocked once at most. A holder that stays too long, or ends its job, loses the ceiling.
 *
 * The libraries' own locks have no declared users. A thread that finds one held lends its time to
 * the holder, whose code then runs at the lender's priority and out of the lender's budget. To the
 * scheduler nothing has changed, so every bound holds.
 */
#pragma once

#include "arch/aarch64/cpu.h"
#include "features/names.h"
#include "portable/sched.h"

#define THREADS_MOST_LOCKS 8

struct registers {
    struct user_context context;
    struct fp_state fp;
};

struct thread_state {
    struct registers saved;
    uint32_t held;     /* a set of one lock, or none */
    uint32_t ceiling;  /* that it has, or 0 */
    uint64_t hold_end; /* in its job's budget; 0 once it has lost the ceiling */
    struct task *borrower;
    uint64_t lends_before; /* that round */
};

struct threads {
    struct run_queue queue;
    const uint64_t (*longest_holds)[THREADS_MOST_LOCKS]; /* 0 for a lock that isn't its to take */
    struct thread_state *states;                         /* and then main's */
    uint32_t ceilings[THREADS_MOST_LOCKS]; /* its top user's rank; the one before is the holder's */
    uint64_t pass;                         /* the longest that choosing and switching can take */

    /* In each of these NULL is main. The first is charged, and the second has the registers. */
    struct task *running, *loaded;
    struct task *worker; /* whose call the enclave's work is */
    uint64_t created;
    uint32_t held;
    uint64_t round; /* of loans */
    bool started, must_decide, decided_amid_hold;
    uint64_t next_preemption;
    uint64_t main_rests_until; /* the enclave's next release, once main has ended its job */
};

/* Work. */
int64_t threads_create(void *subject);

int64_t threads_start(struct threads *threads);
/* On borrowed time, only a free lock can be taken, and only if no user can preempt the lender. */
bool threads_can_lock_now(const struct threads *threads, uint64_t lock);
int64_t threads_lock(struct threads *threads, uint64_t lock, uint64_t used);
int64_t threads_unlock(struct threads *threads, uint64_t lock);
int64_t threads_lend(struct threads *threads, uint64_t borrower, uint64_t round);
void threads_recall(struct threads *threads);

static inline bool is_on_borrowed_time(const struct threads *threads)
{
    return threads && threads->loaded != threads->running;
}
