/*
 * Pthreads are scheduled inside the enclave, on the time that the secure OS gives its `main`. The
 * most urgent one runs, and the enclave's alarm preempts it. So nothing that they do can reach
 * another enclave's schedule.
 */
#ifndef POSIX_SCHEDULER_H
#define POSIX_SCHEDULER_H

#include "../layer/core/thread.h"

/* Call this before the first thread is added. Fails with ENOMEM. */
int scheduler_start(void);

/* A new pthread calls this first, as it starts inside the library. */
void scheduler_finish_switch(void);

/* The calling thread's stack is unmapped once it has been left for good. */
void scheduler_unmap_at_exit(void *base, size_t size);

/* Has the running pthread enter the library before its next instruction. For a task to call. */
void scheduler_interrupt(void);

#endif
