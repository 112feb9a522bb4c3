#ifndef RM_GUARDED_STACK_H
#define RM_GUARDED_STACK_H

#include <ringmaster.h>
#include <ringmaster/abi/memory.h>

/* As rm_memory_map, but the first page has no access, so that an overflow faults. */
static inline int rm_map_guarded_stack(size_t size, void **guard)
{
    int status = rm_memory_map(size, guard);

    if (status == 0)
        rm_memory_protect(*guard, RM_PAGE_SIZE, RM_ACCESS_NONE);
    return status;
}

#endif
