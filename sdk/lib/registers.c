#include <ringmaster.h>

#include "kernel.h"

int rm_register_read(int device, uint32_t offset, uint32_t *value)
{
    int64_t status = rm_syscall(RM_SYS_REGISTER_READ,
                                (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)device, offset});

    if (status < 0)
        return (int)status;
    *value = (uint32_t)status;
    return 0;
}

int rm_register_write(int device, uint32_t offset, uint32_t value)
{
    return (int)rm_syscall(RM_SYS_REGISTER_WRITE,
                           (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)device, offset, value});
}
