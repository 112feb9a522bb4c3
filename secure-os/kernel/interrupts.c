/* The secure interrupts: each core's timer, and those of owned devices. */
#include "kernel/console.h"
#include "kernel/kernel.h"

/* TF-A's ports keep these software interrupts secure. Some GICs let Linux raise them even so. */
#define FIRST_SECURE_SGI 8
#define SGI_LIMIT        16

static void make_secure(uintptr_t frame, uint32_t id, uint8_t priority)
{
    system_config.gic.driver->make_secure(frame, id);
    mmio_write_byte(frame + GIC_PRIORITY + id, priority);
}

static void route(const struct device *device)
{
    system_config.gic.driver->route(&system_config.gic, device->interrupt,
                                    device->owner->core->gic_target);
}

static void claim(uint32_t id, bool is_edge_triggered)
{
    uintptr_t distributor = system_config.gic.distributor;
    uintptr_t triggers = distributor + GIC_TRIGGER + id / 16 * sizeof(uint32_t);
    uint32_t edge = 2U << id % 16 * 2;

    /* Its trigger may change only while it is disabled. */
    gic_enable(distributor, id, false);
    make_secure(distributor, id, GIC_MOST_URGENT);
    mmio_write(triggers, (mmio_read(triggers) & ~edge) | (is_edge_triggered ? edge : 0));
}

void interrupts_claim_devices(void)
{
    for (size_t i = 0; i < system_config.device_count; i++) {
        const struct device *device = &system_config.devices[i];

        if (device->owner && device->interrupt)
            claim(device->interrupt, device->is_edge_triggered);
    }
    /* A bus server only polls its interrupt, which Linux must not watch or raise. */
    for (size_t i = 0; WITH_BUS && i < system_config.bus_count; i++)
        if (system_config.buses[i].interrupt)
            claim(system_config.buses[i].interrupt, system_config.buses[i].is_edge_triggered);
}

bool interrupts_take_pending(uint32_t id)
{
    uintptr_t distributor = system_config.gic.distributor;

    mmio_change_device();
    bool is_pending = mmio_read(gic_word(distributor + GIC_SET_PENDING, id)) & gic_bit(id);

    if (is_pending)
        mmio_write(gic_word(distributor + GIC_CLEAR_PENDING, id), gic_bit(id));
    mmio_change_device();
    return is_pending;
}

void interrupts_start_core(struct core *core)
{
    const struct gic *gic = &system_config.gic;
    uintptr_t frame = gic->driver->start_core(gic, core->mpidr, &core->gic_target);

    if (!frame)
        panic("core %zu's redistributor is not where the board file's `gic` says",
              (size_t)(core - system_config.cores));
    for (size_t i = 0; i < system_config.device_count; i++) {
        const struct device *device = &system_config.devices[i];

        if (device->owner && device->owner->core == core && device->interrupt)
            route(device);
    }
    for (uint32_t id = FIRST_SECURE_SGI; id < SGI_LIMIT; id++)
        make_secure(frame, id, GIC_NEVER_TAKEN);
    gic_enable(frame, system_config.timer_interrupt, false);
    make_secure(frame, system_config.timer_interrupt, GIC_MOST_URGENT);
    gic_enable(frame, system_config.timer_interrupt, true);
}

bool interrupts_listen(struct task *task, bool on)
{
    for (const struct device *device = task->enclave->first_device; device; device = device->next)
        if (device->wakes_owner)
            gic_enable(system_config.gic.distributor, device->interrupt, on);
    return on && devices_have_input(task->enclave);
}

bool interrupts_take(struct core *core, uint64_t expiry)
{
    cpu_timer_stop();
    uint32_t id = system_config.gic.driver->dismiss(&system_config.gic);
    uint64_t now = cpu_counter();

    for (size_t i = 0; id < GIC_FIRST_SPECIAL_ID && i < system_config.device_count; i++) {
        const struct device *device = &system_config.devices[i];

        if (device->interrupt != id || !device->wakes_owner)
            continue;
        if (WITH_REGISTERS && device->registers && device->owner->core == core)
            device->registers->has_interrupted = true;
        if (device->owner->core != core) {
            route(device); /* QEMU's GICv2 lets Linux move it */
        } else if (device->owner->task->listening) {
            sched_wake(device->owner->task, now); /* which masks it */
            core->slice.expiry = now;
            return true;
        }
    }
    return now >= expiry;
}
