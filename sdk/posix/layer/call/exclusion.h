/*
 * One thread at a time is inside the library, which is this layer and libringmaster. What the
 * secure OS signals meanwhile is put off, so signal handlers and other pthreads run only while a
 * call waits or after it has ended, and never see half-updated state.
 */
#ifndef POSIX_EXCLUSION_H
#define POSIX_EXCLUSION_H

#define RM_DEFINES_EXCLUSION

#include "../../../lib/exclusion.h"
#include "../core/thread.h"

/* Asks the secure OS to forward its signals. */
void signals_init(void);

/* Acts on the signals that the secure OS has sent while this thread was inside. */
void take_interrupts(void);

/* Runs the handlers of all signals that are due, outside the library. */
void run_signal_handlers(void);

/* sigaltstack sets this, which calls `function` on the stack that ends at `top`. */
extern void (*call_on_signal_stack)(void (*function)(void *), void *argument, void *top);
bool is_on_signal_stack(const struct thread *thread);

/* Tasks may use the library between these two. Pthreads still can't preempt the caller. */
void admit_tasks(void);
void exclude_tasks(struct thread *self);

/* The calling thread is ending the program, so no other enters the library again. */
void stop_other_threads(void);

#endif
