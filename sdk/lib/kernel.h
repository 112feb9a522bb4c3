/* These are the library's only ways out of the enclave. Host tests supply their own. */
#ifndef RM_KERNEL_H
#define RM_KERNEL_H

#include <stdint.h>

#include <ringmaster/abi/failures.h>
#include <ringmaster/abi/syscalls.h>

/* Passes `x` in, and leaves the results there. Returns the status. */
int64_t rm_syscall(enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS]);

_Noreturn void rm_trap(enum rm_failure failure, const void *caller);

uint64_t rm_counter(void);
uint64_t rm_counter_hz(void);

#endif
