/*
 * Buffers for UARTs whose sender never waits. The owner's core empties the FIFO on a fixed grid of
 * times, between time slices, so the analysis counts each poll as it does a release.
 */
#pragma once

#include "drivers/device.h"

struct core;

struct receiver {
    uint8_t *buffer;
    uint32_t size, fifo;
    uint64_t period;
    const struct device *next; /* on the same core */

    uint32_t first, count;
    uint64_t next_poll;
};

/* Returns when it is next due. */
uint64_t receivers_poll(const struct core *core, uint64_t now);

size_t receivers_take(struct receiver *receiver, uint8_t *bytes, size_t size);
