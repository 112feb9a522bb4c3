/* How the kernel's parts call each other. The kernel always runs with interrupts masked. */
#ifndef KERNEL_H
#define KERNEL_H

#include "kernel/system.h"

enum outcome {
    OUTCOME_CONTINUE,
    OUTCOME_PREEMPTED,
    OUTCOME_YIELDED,
    OUTCOME_STOPPED,
};

/* Builds an enclave's address space at boot. Returns NULL, or why its image is refused. */
const char *enclave_load(struct enclave *enclave);

/* Serves the call in the enclave's saved registers. */
enum outcome syscall_handle(struct enclave *enclave);

/* Serves one SMC, given Linux's x0 to x4. */
int64_t linux_call_handle(const uint64_t call[5]);

_Noreturn void core_run(struct core *core);

#endif
