#include "core/shared.h"

#include <stddef.h>

#include <ringmaster/abi/errors.h>

static uint8_t bit_of(uint64_t page)
{
    return (uint8_t)(1U << (page % 8));
}

int shared_add_page(struct normal_ram *ram, struct shared_memory *shared, uint64_t address)
{
    uint64_t page = (address - ram->base) / RM_PAGE_SIZE;

    if (address % RM_PAGE_SIZE || address < ram->base || page >= ram->pages)
        return -RM_EFAULT;
    if (ram->taken[page / 8] & bit_of(page))
        return -RM_EEXIST;
    if (shared->added >= shared->quota)
        return -RM_EDQUOT;
    ram->taken[page / 8] |= bit_of(page);
    shared->pages[shared->added++] = (uint32_t)page;
    return 0;
}

int64_t shared_drop_page(struct normal_ram *ram, struct shared_memory *shared)
{
    if (shared->added == shared->committed)
        return -RM_ENOENT;
    uint32_t page = shared->pages[--shared->added];

    ram->taken[page / 8] &= (uint8_t)~bit_of(page);
    return (int64_t)shared_page_address(ram, shared, shared->added);
}

int shared_commit(struct shared_memory *shared, uint64_t tag, const uint64_t detail[2])
{
    unsigned count = atomic_load_explicit(&shared->region_count, memory_order_relaxed);

    if (shared->added == shared->committed)
        return -RM_EINVAL;
    if (shared_find(shared, tag))
        return -RM_EEXIST;
    if (count == RM_MAX_REGIONS)
        return -RM_ENOSPC;
    shared->regions[count] = (struct region){
        .tag = tag,
        .detail = {detail[0], detail[1]},
        .first = shared->committed,
        .count = shared->added - shared->committed,
    };
    shared->committed = shared->added;
    /* Pairs with the acquire in shared_find. */
    atomic_store_explicit(&shared->region_count, count + 1, memory_order_release);
    return 0;
}

struct region *shared_find(struct shared_memory *shared, uint64_t tag)
{
    unsigned count = atomic_load_explicit(&shared->region_count, memory_order_acquire);

    for (unsigned i = 0; i < count; i++)
        if (shared->regions[i].tag == tag)
            return &shared->regions[i];
    return NULL;
}
