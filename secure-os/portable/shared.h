/*
 * Which of Linux's pages each enclave may map.
 *
 * An enclave's pages form a stack. Linux pushes and pops at the top, and a commit freezes all that
 * lies above the last region into a new one. Frozen entries never change, so the enclave's core
 * reads them without a lock. The caller serialises the calls that Linux makes.
 *
 * The rings alone can change: the enclave's core swaps their pages with the spare ones.
 *
 * Invariant (proofs/cbmc/shared.c): a page that is taken lies in normal RAM, and is in exactly one
 * entry of one enclave. Any other page is in none. The quota holds, and the regions divide the
 * committed entries between them, each under a tag of its own.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include <ringmaster/abi/limits.h>
#include <ringmaster/abi/memory.h>

struct ram_range {
    uint64_t base;
    uint64_t pages;
};

/* Its pages are numbered on through the ranges, which don't overlap. */
struct normal_ram {
    struct ram_range ranges[RM_MAX_RAM_RANGES];
    uint64_t count;
    uint8_t *taken; /* a bit for each page */
};

struct region {
    uint64_t tag;
    uint64_t detail[2]; /* from Linux, passed on unread */
    uint32_t first, count;
    uint32_t mapped; /* how many the enclave has mapped; only its core touches this */
};

struct spare_rings {
    atomic_bool busy; /* whoever finds it set gives up, so nobody waits */
    bool offered;
    uint32_t count, pages[RM_RING_PAGES];
    uint64_t detail[2];
};

struct shared_memory {
    uint32_t quota;  /* in pages */
    uint32_t *pages; /* indices into normal RAM */
    uint32_t added, committed;
    atomic_uint region_count;
    uint32_t kept; /* the entries that features/restart.c has taken back, until they are replaced */
    uint8_t *stand_ins; /* for those: a secure page each */
    struct region regions[RM_MAX_REGIONS];
    struct spare_rings spare;
    uint64_t replacements;
};

bool shared_is_normal_page(const struct normal_ram *ram, uint64_t address);

/* Refuses an address that is not a page of normal RAM, is shared already, or passes the quota. */
int shared_add_page(struct normal_ram *ram, struct shared_memory *shared, uint64_t address);

/* Returns the address of the page that it dropped, or a negative error. */
int64_t shared_drop_page(struct normal_ram *ram, struct shared_memory *shared);

int shared_commit(struct shared_memory *shared, uint64_t tag, const uint64_t detail[2]);

/* As the three above, for the spare pages. They are outside the quota until they are mapped. */
int shared_add_spare(struct normal_ram *ram, struct shared_memory *shared, uint64_t address);
int64_t shared_drop_spare(struct normal_ram *ram, struct shared_memory *shared);
int shared_offer_spare(struct shared_memory *shared, const uint64_t detail[2]);

/* For the enclave's core. Returns true if `rings` now has other pages, none of them mapped. */
bool shared_take_spare(struct shared_memory *shared, struct region *rings);

/* Returns NULL until Linux has committed the tag. */
struct region *shared_find(struct shared_memory *shared, uint64_t tag);

uint64_t shared_page_address(const struct normal_ram *ram, const struct shared_memory *shared,
                             uint32_t position);
