/* The system calls that are left to a process which the enclave can take over. */
#ifndef PROXY_SYSCALL_FILTER_H
#define PROXY_SYSCALL_FILTER_H

#include "settings.h"

/* The descriptor of /dev/ringmaster. It must be above the limit, so that no other file gets it. */
#define DEVICE_FILE 1000

/* From here on, in every thread, any other fails with EACCES. */
void syscall_filter_apply(const struct settings *settings);

#endif
