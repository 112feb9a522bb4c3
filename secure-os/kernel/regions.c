/* Maps what Linux has shared into an enclave. The mappings outlast a restart. */
#include "kernel/kernel.h"

/* Bounds the call, which no interrupt can preempt. */
#define PAGES_PER_CALL 4

_Static_assert(RM_RING_PAGES <= PAGES_PER_CALL, "new rings are mapped in the call that takes them");

static uint64_t address_of(uint32_t position)
{
    return RM_SHARED_BASE + position * RM_PAGE_SIZE;
}

void regions_place(struct enclave *enclave, uint32_t position)
{
    const struct shared_memory *shared = &enclave->shared;
    bool is_lost = WITH_RESTART && position >= shared->committed;
    uint64_t page = is_lost ? (uintptr_t)shared->stand_ins + position * RM_PAGE_SIZE
                            : shared_page_address(system_config.normal_ram, shared, position);

    mmu_map(&enclave->space, address_of(position), page, RM_PAGE_SIZE,
            is_lost ? MAP_USER_WRITE : MAP_USER_SHARED);
}

int64_t regions_map(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;
    struct shared_memory *shared = &enclave->shared;

    if (shared->quota == 0)
        return -RM_ENODEV;
    struct region *region = shared_find(shared, x[0]);

    if (!region)
        return -RM_ENOENT;
    if (region->count * RM_PAGE_SIZE != x[1])
        return -RM_EPROTO;
    if (region->tag == RM_TAG_RINGS && shared_take_spare(shared, region)) {
        mmu_map(&enclave->space, address_of(region->first), 0, x[1], MAP_NOTHING);
        mmu_flush(&enclave->space);
    }
    x[4] = region->mapped == region->count;
    for (int i = 0; i < PAGES_PER_CALL && region->mapped < region->count; i++)
        regions_place(enclave, region->first + region->mapped++);
    x[1] = address_of(region->first);
    x[2] = region->detail[0];
    x[3] = region->detail[1];
    x[5] = shared->replacements;
    return region->count - region->mapped;
}

int64_t regions_translate(struct enclave *enclave)
{
    uint64_t size = enclave->shared.quota * RM_PAGE_SIZE;
    uint64_t offset = enclave->context.x[0] - RM_SHARED_BASE;
    uint64_t address = RM_SHARED_BASE + index_nospec(offset, size);

    if (offset >= size || !mmu_is(&enclave->space, address, MAP_USER_SHARED))
        return 0;
    return (int64_t)(mmu_target(&enclave->space, address) + address % RM_PAGE_SIZE);
}

int64_t regions_describe(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;

    if (x[0] >= atomic_load_explicit(&enclave->shared.region_count, memory_order_acquire))
        return -RM_ENOENT;
    const struct region *region = &enclave->shared.regions[index_nospec(x[0], RM_MAX_REGIONS)];

    x[1] = region->tag;
    x[2] = region->count * RM_PAGE_SIZE;
    return 0;
}
