/* A control group for the processes that an enclave can take over. */
#ifndef PROXY_CGROUP_H
#define PROXY_CGROUP_H

#include <sys/types.h>

/*
 * As root. Returns an empty one, inside the caller's own so that systemd still finds them. With a
 * `memory` other than 0, it has that many bytes, and a share of the processor.
 */
int cgroup_make(const char *name, unsigned long memory);

/* As fork, but the child starts in `cgroup`, unless that is -1. Moving it later would be slow. */
pid_t cgroup_fork(int cgroup);

#endif
