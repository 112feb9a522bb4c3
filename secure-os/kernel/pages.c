#include "kernel/pages.h"

#include <string.h>

#include "kernel/console.h"

extern uint8_t page_pool[], page_pool_end[];

/* Not a pointer, which would be in the image, and would change before that is measured. */
static uint64_t taken;

void *pages_take(uint64_t size)
{
    uint8_t *start = page_pool + taken;

    if (size > (uintptr_t)page_pool_end - (uintptr_t)start)
        panic("the enclaves need more memory than the plan gives them");
    taken += size;
    return memset(start, 0, size);
}

void pages_seal(void)
{
    taken = (uintptr_t)page_pool_end - (uintptr_t)page_pool;
}
