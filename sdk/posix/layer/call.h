/*
 * One system call in progress: what it holds, how long it may wait, and when a signal handler may
 * interrupt it. Handlers run only while it waits, or once it has ended.
 */
#ifndef POSIX_CALL_H
#define POSIX_CALL_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#include <ringmaster.h>

#include "calls.h"

#define NANOSECONDS 1000000000UL

struct call {
    struct call *outer;      /* which a signal handler has interrupted */
    struct file *file;       /* kept open until the call ends */
    struct request *request; /* released when the call ends */
    uint64_t timeout;        /* 0 for the program's own */
    uint64_t deadline, quiet_since;
    unsigned looks;
    bool never_waits;
    bool never_restarts; /* any handler ends it, whatever SA_RESTART says */
    bool is_in_handler, has_slept;
};

extern struct call *volatile this_call;

void call_end(struct call *call);

#define ENTER                                                                                      \
    __attribute__((cleanup(call_end))) struct call call = {.outer = this_call};                    \
    __atomic_signal_fence(__ATOMIC_SEQ_CST);                                                       \
    this_call = &call;                                                                             \
    __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Ends the calls that a longjmp to this stack pointer leaves. */
void call_unwind(const void *stack);

/* Takes in what Linux has done, and sends what can now go. Returns whether there was anything. */
bool call_make_progress(void);

/*
 * Waits a little. Fails with EAGAIN if the call never waits or is past a timeout of its own, with
 * ETIMEDOUT past the program's, and with EINTR.
 */
int call_wait(void);

/* Gives 0 once the condition holds, or call_wait's failure. */
#define AWAIT(condition)                                                                           \
    ({                                                                                             \
        int waited = 0;                                                                            \
        while (!(condition) && (waited = call_wait()) == 0) {                                      \
        }                                                                                          \
        waited;                                                                                    \
    })

/* For a program that lets time pass, and then expects to see the world as it is. */
void call_prepare_to_sleep(void);

/* Returns 0 when rm_now_ns reaches `until`, or fails with EINTR. */
int call_sleep(uint64_t until);

/* As the kernel gives them, but with times in nanoseconds. */
struct limits {
    uint64_t budget, period, shared_memory, heap_and_stack, stack;
};

const struct limits *limits(void);

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t sum_or_never(uint64_t a, uint64_t b)
{
    return a + smaller(b, RM_NEVER - a);
}

#endif
