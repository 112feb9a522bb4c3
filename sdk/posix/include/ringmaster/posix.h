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

/*
 * Empties one of the `sealed` folders, even if Linux has lost or damaged it, so that it can be used
 * again. Its open files then fail. Returns 0, or -1 with errno set.
 */
#ifdef __ringmaster__
int rm_sealed_discard(const char *folder);
#else
static inline int rm_sealed_discard(const char *folder)
{
    (void)folder;
    return 0;
}
#endif

#ifdef __cplusplus
}
#endif

#endif
