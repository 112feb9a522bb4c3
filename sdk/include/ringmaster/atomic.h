/* An enclave with `atomic` can run non-preemptive sections. */
#ifndef RINGMASTER_ATOMIC_H
#define RINGMASTER_ATOMIC_H

#include <ringmaster.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Keeps the core, and holds back signals, for the declared time at most. Returns 0, or: RM_EAGAIN
 * if this job's budget has less than that left; RM_EBUSY inside a section; RM_EPERM without
 * `atomic`.
 */
int rm_atomic_begin(void);

/* Returns 0 if the section was whole, or RM_ETIMEDOUT if its time or its job ended first. */
int rm_atomic_end(void);

#ifdef __cplusplus
}
#endif

#endif
