/*
 * The host port: lib/kernel.h for an ordinary Linux process, over real io_uring. It needs
 * Linux 6.6, and 6.11 for every operation.
 *
 * A test or a benchmark links it as an enclave does, since its `main` is the C library's:
 *
 *     make -f sdk/host.mk O=out CFLAGS=... library
 *     cc -Iabi -Isdk/include test.c out/host/libringmaster.a -luring -pthread
 *
 * It starts at the library's first use, which for a program with the pool is before main. So put
 * its settings in the environment beforehand, and give each case a new process, not a fork. The
 * thread that starts it is the enclave's `main`, and the only one that may call the library.
 *
 * That is an enclave alone. system/ adds what a description gives it, for `ringmaster native`.
 */
#ifndef RM_HOST_H
#define RM_HOST_H

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include <ringmaster/abi/ring.h>
#include <ringmaster/abi/syscalls.h>

/* Each function that takes `x` is the system call of that name in <ringmaster/abi/syscalls.h>. */

#define RM_HOST_HZ 1000000000UL

struct rm_host_timing {
    uint64_t period, budget, deadline;
    uint64_t phase; /* as the kernel's: 0 for none, and the period for an offset of 0 */
};

/* kernel.c */
extern struct rm_host_settings {
    struct rm_host_timing timing;
    uint64_t shared_memory, restarts;
    uint64_t power_on; /* on CLOCK_MONOTONIC */
} rm_host_settings;

/* Whether this thread is the enclave's `main`. */
extern _Thread_local bool rm_host_is_main;

/* Serves the calls that need no description. */
int64_t rm_host_call(enum rm_syscall number, uint64_t *x);

uint64_t rm_host_time_on(clockid_t clock);

/* Ends the process with a message if `result` is a negated errno. */
void rm_host_require(long result, const char *step);

/* Returns the time on CLOCK_MONOTONIC at which rm_counter gives `ticks`. */
struct timespec rm_host_time_at(uint64_t ticks);

/* alone.c, or else system/. The first is called once, and may change the settings. */
void rm_host_join_system(void);
int64_t rm_host_dispatch(enum rm_syscall number, uint64_t *x);

/* proxy.c: starts serving the two pages of rings at `pages`. */
struct rm_ring_layout rm_host_start_proxy(uint8_t *pages);
void rm_host_wake_linux(void);

/* regions.c */
int64_t rm_host_map_region(uint64_t *x);
int64_t rm_host_describe_region(uint64_t *x);

/* jobs.c */
struct rm_host_jobs {
    const struct rm_host_timing *timing;
    uint64_t count, overruns, misses, worst_response, longest_run;
    uint64_t release;            /* of the job under way, or else of the next */
    uint64_t began, used_before; /* by rm_counter, and by the thread's CPU clock */
};

/* Those of the calling thread. */
struct rm_host_jobs *rm_host_own_jobs(void);
void rm_host_begin_job(struct rm_host_jobs *jobs);
void rm_host_end_job(struct rm_host_jobs *jobs);
/* Ends a job and begins the next. Without `waits_for_event`, that is at its release. */
void rm_host_next_job(bool waits_for_event, uint64_t until);
/* A number that is never 0, and differs between the caller's jobs, for quotas. */
uint64_t rm_host_job_number(void);
uint64_t rm_host_job_time(void);
int64_t rm_host_stats(uint64_t *x);

/* signals.c */
int64_t rm_host_signal_call(unsigned number, const uint64_t *x);
/* Returns at `until` or, if `wakes` is set, at a signal or at input. No handler runs. */
void rm_host_sleep(uint64_t until, bool wakes);
/* No handler runs between these two, which nest. */
void rm_host_hold_signals(void);
void rm_host_release_signals(void);
/*
 * Raises the signal in each byte that comes from this pipe. With `has_libc`, Linux raises it too,
 * unless the program uses rm_on_signal.
 */
void rm_host_take_signals_from(int pipe, bool has_libc);

/* The files whose input ends a sleep. */
extern struct rm_host_inputs {
    struct pollfd *files;
    nfds_t count;
} rm_host_inputs;

/* memory.c */
int64_t rm_host_memory_map(uint64_t *x);
int64_t rm_host_memory_unmap(const uint64_t *x);
int64_t rm_host_memory_protect(const uint64_t *x);

#endif
