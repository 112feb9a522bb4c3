/* Readiness is the state of the layer's own queues, so the call that follows never waits. */
#ifndef POSIX_READINESS_H
#define POSIX_READINESS_H

#include "local.h"

/* Returns the wanted events of poll that hold, with POLLERR and POLLHUP. It never waits. */
int file_events(struct file *file, int wanted);

#endif
