/* Every wait for Linux goes through these, which enforce timeouts and deliver signals. */
#ifndef POSIX_WAIT_H
#define POSIX_WAIT_H

#include "frame.h"

/* Handles completions, and retries what found the ring full. Returns whether any had come. */
bool poll_completions(void);

/*
 * Waits briefly. Fails with EAGAIN if the call is non-blocking or past its own timeout, with
 * ETIMEDOUT past the program's timeout, and with EINTR.
 */
int wait_step(void);

/* Evaluates to 0 once the condition holds, or to wait_step's error. */
#define AWAIT(condition)                                                                           \
    ({                                                                                             \
        int waited = 0;                                                                            \
        while (!(condition) && (waited = wait_step()) == 0) {                                      \
        }                                                                                          \
        waited;                                                                                    \
    })

/* A program that lets time pass expects fresh data afterwards, so this refreshes the reads. */
void prepare_to_sleep(void);

/* Returns 0 when rm_now_ns reaches `until`, or fails with EINTR. */
int sleep_until(uint64_t until);

/* Returns 0 once thread_wake has been called for the object. Fails with ETIMEDOUT or EINTR. */
int sleep_on(const volatile void *object, uint64_t until);

/* Ends a task's job. A pthread sleeps until the enclave's next, while the others run on. */
void await_next_period(void);

/* Waits until this thread is woken, or until about that time. It may return at any moment. */
void suspend(enum thread_state state, uint64_t until, bool spins);

/* Spinning has the lowest latency, but it is limited because Linux could use the core. */
uint64_t spin_limit(void);

/* Returns whether its call waits for input or in a poll, as a loop does once it has started. */
bool awaits_event(const struct thread *thread);

/* These give up the core: until the next period, or until that time or a signal. */
void end_job(bool is_starting);
void end_job_until(uint64_t until);

#endif
