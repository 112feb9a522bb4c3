/*
 * The program's signal dispositions and its pending signals are kept here. Linux can neither send a
 * signal nor hold one back.
 */
#ifndef POSIX_SIGNAL_STATE_H
#define POSIX_SIGNAL_STATE_H

#include "thread.h"

#define LAST_SIGNAL        64
#define SIGNAL_BIT(signal) (1UL << ((signal)-1))

#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

/* This much of a siginfo_t is kept while a signal is pending. */
struct signal_cause {
    int signal, code;
    /* For a timer, these are its ID and its overruns. */
    int process, user;
    union sigval value;
};

/* These were sent to the whole program while every thread blocked them. */
extern uint64_t signals_unclaimed;

/* This counts those that came from the secure OS or a timer, for rm_wait_event. */
extern unsigned signals_from_outside;

/*
 * This is the handler for SIG_DFL, which process_start installs. It flushes the program's writes,
 * so it belongs to the top layer. It does not return.
 */
extern void (*signals_default_action)(int signal);

/* A task gets only those that are sent to it. */
static inline uint64_t signals_pending(void)
{
    return this_thread->pending_signals | (is_task(this_thread) ? 0 : signals_unclaimed);
}

static inline uint64_t signals_due(void)
{
    return signals_pending() & ~this_thread->blocked_signals;
}

/* Either pointer may be NULL. */
void signals_set_action(int signal, const struct signal_action *action,
                        struct signal_action *before);

bool signal_is_ignored(int signal);

/*
 * Makes the signal pending for a thread, or with NULL for the program. Its handler runs when that
 * thread's system call waits or ends. Fails with EAGAIN if a real-time signal can't be queued.
 */
int signals_send(struct thread *thread, const struct signal_cause *cause);

/* Returns the cause of the timer's signal, while that is pending. */
struct signal_cause *signals_find_timer(int timer);

/* Takes the first pending signal of this set, which must have one. */
void signals_take(uint64_t set, siginfo_t *information);

/* Forgets the signals of a thread that ends. */
void signals_forget(struct thread *thread);

/* Returns whether every signal that is due has SA_RESTART. */
bool signals_all_restart(void);

static inline long signals_on_broken_pipe(long result)
{
    if (result == -EPIPE)
        signals_send(this_thread, &(struct signal_cause){.signal = SIGPIPE, .code = SI_USER});
    return result;
}

#endif
