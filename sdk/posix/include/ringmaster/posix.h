/* What a `runtime: posix` program has beyond POSIX. It may use <ringmaster.h> too. */
#ifndef RINGMASTER_POSIX_H
#define RINGMASTER_POSIX_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RM_NO_TIMEOUT UINT64_MAX

/*
 * From now on, each call that waits for Linux fails with ETIMEDOUT after this long. Returns the
 * timeout before, so that one call can have its own. Built for Linux, it does nothing.
 */
#ifdef __ringmaster__
uint64_t rm_set_timeout(uint64_t nanoseconds);
#else
static inline uint64_t rm_set_timeout(uint64_t nanoseconds)
{
    (void)nanoseconds;
    return RM_NO_TIMEOUT;
}
#endif

#ifdef __cplusplus
}
#endif

#endif
