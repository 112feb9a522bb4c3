#include "features/registers.h"

#include <ringmaster/abi/errors.h>

#include "arch/aarch64/cpu.h"
#include "drivers/device.h"
#include "drivers/mmio.h"
#include "kernel/pending.h"
#include "portable/bounds.h"

/* The rule's own offset is the one to use, since no speculation can take that out of bounds. */
static bool find_rule(const struct registers_access *access, uint64_t offset,
                      struct register_rule *rule)
{
    uint32_t first = 0;

    if (offset >= access->size || offset % sizeof(uint32_t))
        return false;
    *rule = (struct register_rule){(uint32_t)index_nospec(offset, access->size), UINT32_MAX, 0};
    if (!access->rule_count)
        return true;
    for (uint32_t count = access->rule_count; count > 1; count -= count / 2)
        if (access->rules[first + count / 2].offset <= offset)
            first += count / 2;
    *rule = access->rules[first];
    return rule->offset == offset;
}

int64_t registers_read(const struct device *device, uint64_t offset)
{
    struct register_rule rule;

    if (!find_rule(device->registers, offset, &rule))
        return -RM_EACCES;
    uint64_t errors = cpu_bus_errors();
    uint32_t value = mmio_read(device->base + rule.offset);

    return cpu_bus_errors() != errors ? -RM_EIO : (int64_t)value;
}

int64_t registers_write(const struct device *device, uint64_t offset, uint64_t value)
{
    struct register_rule rule;

    if (!find_rule(device->registers, offset, &rule) || !rule.writable ||
        value & ~(uint64_t)rule.writable)
        return -RM_EACCES;
    uint64_t errors = cpu_bus_errors();
    uint32_t others = rule.kept ? mmio_read(device->base + rule.offset) & rule.kept : 0;

    /* After a failed read, the other bits would be junk. */
    if (!rule.kept || cpu_bus_errors() == errors)
        mmio_write(device->base + rule.offset, others | (uint32_t)value);
    return cpu_bus_errors() != errors ? -RM_EIO : 0;
}

bool registers_have_interrupt(const struct device *device)
{
    device->registers->has_interrupted |= interrupts_take_pending(device->interrupt);
    return device->registers->has_interrupted;
}
