#include <ringmaster.h>

#include "kernel.h"

int rm_register_batch(int device, struct rm_register_access *accesses, size_t count)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)count << 32 | (uint32_t)device};

    if (count > RM_MOST_REGISTER_ACCESSES)
        return -RM_EINVAL;
    for (size_t i = 0; i < count; i++)
        x[i + 1] = (uint64_t)accesses[i].value << 32 | accesses[i].offset;
    int status = (int)rm_syscall(RM_SYS_REGISTERS, x);

    for (size_t i = 0; i < count; i++)
        accesses[i].value = (uint32_t)(x[i + 1] >> 32);
    return status;
}

int rm_register_read(int device, uint32_t offset, uint32_t *value)
{
    struct rm_register_access access = {offset, 0};
    int status = offset & RM_REGISTER_WRITE ? -RM_EACCES : rm_register_batch(device, &access, 1);

    if (status == 0)
        *value = access.value;
    return status;
}

int rm_register_write(int device, uint32_t offset, uint32_t value)
{
    struct rm_register_access access = {offset | RM_REGISTER_WRITE, value};

    return offset & RM_REGISTER_WRITE ? -RM_EACCES : rm_register_batch(device, &access, 1);
}

uint64_t rm_shared_dma_address(const volatile void *memory)
{
    int64_t status =
        rm_syscall(RM_SYS_SHARED_ADDRESS, (uint64_t[RM_SYSCALL_REGISTERS]){(uintptr_t)memory});

    return status < 0 ? 0 : (uint64_t)status;
}
