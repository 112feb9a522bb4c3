/* Limits that more than one component keeps. `ringmaster check` reads them from here. */
#ifndef RINGMASTER_ABI_LIMITS_H
#define RINGMASTER_ABI_LIMITS_H

/* Each enclave needs an address-space ID. Those have 8 bits, and the kernel has one. */
#define RM_MAX_ENCLAVES 255
/* Of one enclave. */
#define RM_MAX_TASKS 64
/* Of one enclave's pthreads, besides `main`. */
#define RM_MAX_THREADS 255
/* An enclave's args and env, with their vectors, fill at most the top page of its stack. */
#define RM_MAX_ARGUMENT_BYTES 4096

/* Of Linux's RAM. */
#define RM_MAX_RAM_RANGES 8

#endif
