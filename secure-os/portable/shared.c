#include "portable/shared.h"

#include <stddef.h>

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/smc.h>

#include "portable/bounds.h"
#include "portable/try_lock.h"

static uint8_t bit_of(uint64_t page)
{
    return (uint8_t)(1U << (page % 8));
}

/* Gives the number of the page that starts there. */
static bool find_page(const struct normal_ram *ram, uint64_t address, uint64_t *page)
{
    uint64_t before = 0;

    for (uint64_t i = 0; i < ram->count && address % RM_PAGE_SIZE == 0; i++) {
        const struct ram_range *range = &ram->ranges[i];
        uint64_t index = (address - range->base) / RM_PAGE_SIZE;

        if (address >= range->base && index < range->pages) {
            *page = before + index_nospec(index, range->pages);
            return true;
        }
        before += range->pages;
    }
    return false;
}

static uint64_t address_of_page(const struct normal_ram *ram, uint64_t page)
{
    uint64_t i = 0;

    while (i + 1 < ram->count && page >= ram->ranges[i].pages)
        page -= ram->ranges[i++].pages;
    return ram->ranges[i].base + page * RM_PAGE_SIZE;
}

bool shared_is_normal_page(const struct normal_ram *ram, uint64_t address)
{
    uint64_t page;

    return find_page(ram, address, &page);
}

uint64_t shared_page_address(const struct normal_ram *ram, const struct shared_memory *shared,
                             uint32_t position)
{
    return address_of_page(ram, shared->pages[position]);
}

static int push(struct normal_ram *ram, uint64_t address, uint32_t *pages, uint32_t *count,
                uint32_t limit)
{
    uint64_t page;

    if (!find_page(ram, address, &page))
        return -RM_EFAULT;
    if (ram->taken[page / 8] & bit_of(page))
        return -RM_EEXIST;
    if (*count >= limit)
        return -RM_EDQUOT;
    ram->taken[page / 8] |= bit_of(page);
    pages[(*count)++] = (uint32_t)page;
    return 0;
}

static int64_t pop(struct normal_ram *ram, const uint32_t *pages, uint32_t *count, uint32_t least)
{
    if (*count == least)
        return -RM_ENOENT;
    uint32_t page = pages[--*count];

    ram->taken[page / 8] &= (uint8_t)~bit_of(page);
    return (int64_t)address_of_page(ram, page);
}

int shared_add_page(struct normal_ram *ram, struct shared_memory *shared, uint64_t address)
{
    return push(ram, address, shared->pages, &shared->added, shared->quota);
}

int64_t shared_drop_page(struct normal_ram *ram, struct shared_memory *shared)
{
    return pop(ram, shared->pages, &shared->added, shared->committed);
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

int shared_add_spare(struct normal_ram *ram, struct shared_memory *shared, uint64_t address)
{
    struct spare_rings *spare = &shared->spare;
    uint32_t most = shared->quota ? RM_RING_PAGES : 0;

    if (!try_lock(&spare->busy))
        return -RM_EBUSY;
    return (int)unlocked(&spare->busy, push(ram, address, spare->pages, &spare->count, most));
}

int64_t shared_drop_spare(struct normal_ram *ram, struct shared_memory *shared)
{
    struct spare_rings *spare = &shared->spare;

    if (!try_lock(&spare->busy))
        return -RM_EBUSY;
    spare->offered = false;
    return unlocked(&spare->busy, pop(ram, spare->pages, &spare->count, 0));
}

int shared_offer_spare(struct shared_memory *shared, const uint64_t detail[2])
{
    struct spare_rings *spare = &shared->spare;
    const struct region *rings = shared_find(shared, RM_TAG_RINGS);

    if (!rings || rings->count != RM_RING_PAGES)
        return -RM_ENOENT;
    if (!try_lock(&spare->busy))
        return -RM_EBUSY;
    spare->offered = spare->count == RM_RING_PAGES;
    spare->detail[0] = detail[0];
    spare->detail[1] = detail[1];
    return (int)unlocked(&spare->busy, spare->offered ? 0 : -RM_EINVAL);
}

bool shared_take_spare(struct shared_memory *shared, struct region *rings)
{
    struct spare_rings *spare = &shared->spare;

    if (!try_lock(&spare->busy))
        return false;
    bool offered = spare->offered;

    if (offered) {
        for (uint32_t i = 0; i < RM_RING_PAGES; i++) {
            uint32_t old = shared->pages[rings->first + i];

            shared->pages[rings->first + i] = spare->pages[i];
            spare->pages[i] = old;
        }
        rings->detail[0] = spare->detail[0];
        rings->detail[1] = spare->detail[1];
        rings->mapped = 0;
        shared->replacements++;
        spare->offered = false;
    }
    unlock(&spare->busy);
    return offered;
}
