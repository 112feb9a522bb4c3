/* Devices that their owners drive: each checked access, and an interrupt of unknown cause. */
#pragma once

#include "drivers/device.h"

struct register_rule {
    uint32_t offset, writable;
    uint32_t kept; /* the bits that a write must give their present values */
};

#define MOST_REGISTER_RULES 1024

struct own_registers {
    uint32_t size;
    const struct register_rule *rules; /* in order; with none, every access is allowed */
    uint32_t rule_count;

    bool has_interrupted; /* since its owner last asked */
};

/* Serves RM_SYS_REGISTERS, for the owner. */
int64_t registers_access(const struct device *device, uint64_t *x);

bool registers_have_interrupt(const struct device *device);
