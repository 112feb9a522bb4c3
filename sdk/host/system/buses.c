/*
 * The secure OS's bus server makes each transfer as soon as it is asked, in the client's process.
 * The device is only registers that keep what was last written to them.
 */
#include <ringmaster.h>

#include "../../lib/kernel.h"
#include "board/arch/aarch64/cpu.h"
#include "board/drivers/mmio.h"
#include "system.h"

static const struct rm_host_bus *served;
static uint64_t ticks;

/* Time passes only as the server looks at it, so that a busy host cuts off no transfer. */
uint64_t rm_host_bus_clock(void)
{
    return ticks++;
}

static uint32_t *register_at(uintptr_t address)
{
    if (!served)
        return (uint32_t *)address; /* of a device that its owner drives */
    return &served->registers[(address - served->bus->base) / sizeof(uint32_t)];
}

uint32_t rm_host_read_register(uintptr_t address)
{
    return *register_at(address);
}

void rm_host_write_register(uintptr_t address, uint32_t value)
{
    *register_at(address) = value;
}

static void serve(void)
{
    rm_host_lock_system(true);
    for (size_t i = 0; i < rm_host_system.bus_count; i++) {
        served = &rm_host_system.buses[i];
        if (!*served->is_set_up)
            bus_set_up(served->bus);
        *served->is_set_up = true;
        ticks = rm_counter();
        bus_serve(served->bus, UINT64_MAX);
    }
    served = NULL;
    rm_host_lock_system(false);
}

int64_t rm_host_bus_call(enum rm_syscall number, uint64_t *x)
{
    if (x[0] >= rm_host_self->grant_count)
        return -RM_EBADF;
    const struct grant *grant = &rm_host_self->grants[x[0]];

    if (number == RM_SYS_BUS_RESULT)
        return bus_result(grant, x[1], &x[1]);
    int64_t status = bus_submit(grant, x[1], x[2], rm_host_job_number());

    if (status == 0)
        serve();
    return status;
}
