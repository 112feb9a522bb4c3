#include "features/registers.h"

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/registers.h>

#include "arch/aarch64/cpu.h"
#include "portable/bounds.h"

static uint32_t offset_of(uint64_t access)
{
    return (uint32_t)access & ~RM_REGISTER_WRITE;
}

static const struct register_rule *rule_for(const struct own_registers *own, uint32_t offset)
{
    static const struct register_rule any = {.writable = UINT32_MAX};
    const struct register_rule *first = own->rules;

    if (!first)
        return offset < own->size && offset % sizeof(uint32_t) == 0 ? &any : NULL;
    for (size_t count = own->rule_count; count > 1; count -= count / 2)
        if (first[count / 2].offset <= offset)
            first += count / 2;
    return first->offset == offset ? first : NULL;
}

int64_t registers_access(const struct device *device, uint64_t *x)
{
    const struct own_registers *own = device->registers;
    uint32_t kept[RM_MOST_REGISTER_ACCESSES];
    uint64_t *accesses = x + 1, count = x[0] >> 32;

    if (count > RM_MOST_REGISTER_ACCESSES)
        return -RM_EINVAL;
    for (size_t i = 0; i < count; i++) {
        const struct register_rule *rule = rule_for(own, offset_of(accesses[i]));

        if (!rule || (accesses[i] & RM_REGISTER_WRITE &&
                      (!rule->writable || accesses[i] >> 32 & ~rule->writable)))
            return -RM_EACCES;
        kept[i] = rule->kept;
    }
    uint64_t errors = cpu_bus_errors();

    for (size_t i = 0; i < count; i++) {
        uintptr_t address = device->base + index_nospec(offset_of(accesses[i]), own->size);
        uint32_t value = (uint32_t)(accesses[i] >> 32);

        if (!(accesses[i] & RM_REGISTER_WRITE)) {
            accesses[i] = (uint64_t)mmio_read(address) << 32 | (uint32_t)accesses[i];
            continue;
        }
        if (kept[i]) {
            value |= mmio_read(address) & kept[i];
            /* After a failed read, the other bits would be junk. */
            if (cpu_bus_errors() != errors)
                break;
        }
        mmio_write(address, value);
    }
    return cpu_bus_errors() != errors ? -RM_EIO : 0;
}

bool registers_have_interrupt(const struct device *device)
{
    device->registers->has_interrupted |= interrupts_take_pending(device->interrupt);
    return device->registers->has_interrupted;
}
