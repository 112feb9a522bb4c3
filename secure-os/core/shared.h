/*
 * Which of Linux's pages each enclave may map.
 *
 * An enclave's pages form a stack. Linux pushes and pops at the top, and a commit freezes all that
 * lies above the last region into a new one. Frozen entries never change, so the enclave's core
 * reads them without a lock. The caller serialises the three calls that Linux makes.
 */
#ifndef SHARED_H
#define SHARED_H

#include <stdatomic.h>
#include <stdint.h>

#include <ringmaster/abi/memory.h>

struct normal_ram {
    uint64_t base;
    uint64_t pages;
    uint8_t *taken; /* a bit for each page */
};

struct region {
    uint64_t tag;
    uint64_t detail[2]; /* from Linux, passed on unread */
    uint32_t first, count;
    uint32_t mapped; /* how many the enclave has mapped; only its core touches this */
};

struct shared_memory {
    uint32_t quota;  /* in pages */
    uint32_t *pages; /* indices into normal RAM */
    uint32_t added, committed;
    atomic_uint region_count;
    struct region regions[RM_MAX_REGIONS];
};

/* Refuses an address that is not a page of normal RAM, is shared already, or passes the quota. */
int shared_add_page(struct normal_ram *ram, struct shared_memory *shared, uint64_t address);

/* Returns the address of the page that it dropped, or a negative error. */
int64_t shared_drop_page(struct normal_ram *ram, struct shared_memory *shared);

int shared_commit(struct shared_memory *shared, uint64_t tag, const uint64_t detail[2]);

/* Returns NULL until Linux has committed the tag. */
struct region *shared_find(struct shared_memory *shared, uint64_t tag);

static inline uint64_t shared_page_address(const struct normal_ram *ram,
                                           const struct shared_memory *shared, uint32_t position)
{
    return ram->base + shared->pages[position] * RM_PAGE_SIZE;
}

#endif
