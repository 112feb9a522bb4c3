#include <ringmaster.h>

#include "exclusion.h"
#include "kernel.h"

/* The secure OS does long work for one thread at a time. */
static int change_heap(enum rm_syscall call, uint64_t x[RM_SYSCALL_REGISTERS])
{
    RM_EXCLUSIVE;
    return (int)rm_syscall(call, x);
}

int rm_memory_map(size_t size, void **memory)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {size};
    int status = change_heap(RM_SYS_MEMORY_MAP, x);

    *memory = status == 0 ? (void *)x[1] : NULL;
    return status;
}

int rm_memory_unmap(void *memory, size_t size)
{
    return change_heap(RM_SYS_MEMORY_UNMAP,
                       (uint64_t[RM_SYSCALL_REGISTERS]){(uintptr_t)memory, size});
}

int rm_memory_protect(void *memory, size_t size, enum rm_access access)
{
    return change_heap(RM_SYS_MEMORY_PROTECT,
                       (uint64_t[RM_SYSCALL_REGISTERS]){(uintptr_t)memory, size, access});
}
