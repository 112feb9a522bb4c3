#include "kernel/pages.h"

#include <string.h>

#include "kernel/console.h"

extern uint8_t page_pool[], page_pool_end[];

static uint8_t *next = page_pool;

void *pages_take(uint64_t size)
{
    uint8_t *start = next;

    if (size > (uintptr_t)page_pool_end - (uintptr_t)start)
        panic("the enclaves need more memory than the plan gives them");
    next += size;
    return memset(start, 0, size);
}

void pages_seal(void)
{
    next = page_pool_end;
}
