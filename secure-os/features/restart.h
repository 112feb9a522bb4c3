/*
 * Restarts Linux alone, in Linux's time, in steps that are no longer than one of its calls.
 *
 * The cores take turns, so nothing here needs a lock. In the first round each has left Linux. In
 * the second each moves its enclaves' shared memory to secure pages, where it stays in use until
 * the next Linux replaces it. Then the first core stops the cards and copies the images back.
 */
#pragma once

#include "portable/shared.h"

#define RESTART_WINDOW RM_SHARED_BASE

struct core;
struct enclave;

struct restart_part {
    enum {
        STOP_CARDS, /* on a root bus, given its configuration space; bridges are held in reset */
        FREE_BRIDGES,
        IMAGE,
        KERNEL_IMAGE, /* which says its own size */
    } kind;
    uint64_t base, size;
};

struct restart {
    struct restart_part *parts; /* until one of no size */
    uint8_t *copy, *copy_end;   /* of the images, as they were before Linux first ran */
    uint64_t boot_timeout;      /* 0 if a silence is no failure */
};

bool restart_is_under_way(void);
/* Returns false if this core has nothing to do for it now. */
bool restart_take_step(const struct core *core);

/* These serve the next Linux. */
int64_t restart_describe_loss(struct shared_memory *shared, bool of_rings);
int64_t restart_replace_page(struct enclave *enclave, uint64_t page);
