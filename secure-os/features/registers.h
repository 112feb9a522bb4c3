/* Devices that their owners drive: each checked access, and an interrupt of unknown cause. */
#ifndef REGISTERS_H
#define REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

struct device;

struct register_rule {
    uint32_t offset, writable;
    uint32_t kept; /* the bits that a write must give their present values */
};

#define MOST_REGISTER_RULES     1024
#define REGISTER_RULE_ALLOWANCE 12
_Static_assert(sizeof(struct register_rule) <= REGISTER_RULE_ALLOWANCE, "raise the allowance");

struct registers_access {
    uint32_t size;
    const struct register_rule *rules; /* in order; with none, every access is allowed */
    uint32_t rule_count;

    bool has_interrupted; /* since its owner last asked */
};

#define REGISTERS_ALLOWANCE 32
_Static_assert(sizeof(struct registers_access) <= REGISTERS_ALLOWANCE, "raise the allowance");

/* These serve RM_SYS_REGISTER_READ and RM_SYS_REGISTER_WRITE, for an owner. */
int64_t registers_read(const struct device *device, uint64_t offset);
int64_t registers_write(const struct device *device, uint64_t offset, uint64_t value);

bool registers_have_interrupt(const struct device *device);

#endif
