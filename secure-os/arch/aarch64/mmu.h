/*
 * Three-level page tables. The kernel is identity-mapped below RM_IMAGE_BASE, for EL1 alone, and
 * every address space shares those entries. No kind of mapping is both writable and executable.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum mapping {
    /* The MMU takes these four for no mapping. */
    MAP_NOTHING,
    MAP_NO_ACCESS,
    MAP_DONATED,
    MAP_LENT,

    MAP_KERNEL_CODE,
    MAP_KERNEL_READ,
    MAP_KERNEL_WRITE,
    MAP_KERNEL_DEVICE,
    /* These two are for a page of Linux's, in one address space. */
    MAP_KERNEL_WINDOW,
    MAP_KERNEL_DEVICE_WINDOW,
    MAP_USER_CODE,
    MAP_USER_READ,
    MAP_USER_WRITE,
    MAP_USER_SHARED,
    MAP_USER_DEVICE,
    MAP_USER_DMA_READ, /* not cached, since a device may not see the caches */
    MAP_USER_DMA_WRITE,
};

/* Whole pages that stay mapped from boot on. */
struct window {
    uint64_t address, physical, size;
    enum mapping kind;
};

struct address_space {
    uint64_t *root; /* first, for entry.S */
    uint16_t id;
};

extern struct address_space kernel_space;

/* At boot: returns zeroed whole pages, for good. After pages_seal, it halts the system. */
void *pages_take(uint64_t size);
void pages_seal(void);

/* The kernel's space has ID 0, and must be complete before any other is made. */
void mmu_create(struct address_space *space, uint16_t id);

/* At boot: allocates the tables for a range. The calls below take only such ranges. */
void mmu_reserve(struct address_space *space, uint64_t address, uint64_t size);
/* At boot: reserves it, and maps it. */
void mmu_add_window(struct address_space *space, const struct window *window);

/* Sets whole pages. Where the MMU could use the old entries, mmu_flush must follow. */
void mmu_map(struct address_space *space, uint64_t address, uint64_t physical, uint64_t size,
             enum mapping kind);

bool mmu_is(const struct address_space *space, uint64_t address, enum mapping kind);

/* What mmu_map was given as `physical`, for the page at that address. */
uint64_t mmu_target(const struct address_space *space, uint64_t address);

void mmu_flush(const struct address_space *space);

void mmu_switch(const struct address_space *space);
