/* poll, select and epoll all wait in this way. */
#ifndef POSIX_POLL_H
#define POSIX_POLL_H

#include "../core/common.h"

/* Returns how many files are ready, or an error. It never waits. */
typedef long readiness_scan(void *context);

/*
 * Repeats the scan until it finds something, or returns 0 after the timeout. `mask`, unless it is
 * NULL, has the signals to block meanwhile. With no scan, it sleeps.
 */
long await_events(readiness_scan *scan, void *context, uint64_t timeout, const uint64_t *mask);

#endif
