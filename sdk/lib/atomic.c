#include <ringmaster/atomic.h>

#include "kernel.h"

int rm_atomic_begin(void)
{
    int status;

    do
        status = (int)rm_syscall(RM_SYS_ATOMIC_BEGIN, (uint64_t[RM_SYSCALL_REGISTERS]){0});
    while (status == -RM_EINTR);
    return status;
}

int rm_atomic_end(void)
{
    return (int)rm_syscall(RM_SYS_ATOMIC_END, (uint64_t[RM_SYSCALL_REGISTERS]){0});
}
