/* The interrupt controller, which TF-A has already set up. */
#ifndef GIC_H
#define GIC_H

#include <stdbool.h>
#include <stdint.h>

#include "arch/aarch64/cpu.h"
#include "drivers/mmio.h"

/* The distributor's. A GICv3 redistributor has them too, for its core's own interrupts. */
#define GIC_GROUP       0x080
#define GIC_SET_ENABLE  0x100
#define GIC_SET_PENDING 0x200
#define GIC_PRIORITY    0x400

#define GIC_FIRST_SPECIAL_ID   1020
#define GIC_REDISTRIBUTOR_SIZE 0x20000UL

struct gic_registers {
    uintptr_t base;
    uint64_t size;
};

struct gic {
    const struct gic_driver *driver;
    struct gic_registers distributor;
    struct gic_registers cores; /* GICv2's CPU interface, or GICv3's redistributors */
};

struct gic_driver {
    /* In the secure world, Linux's interrupts arrive on the other line, which stays masked. */
    bool secure_is_fiq;
    /* Makes one of this core's interrupts secure, and more urgent than any that Linux can mask. */
    void (*enable_private)(const struct gic *gic, uint64_t core, uint32_t id);
    /* Acknowledges and ends the pending secure interrupt, if there is one. */
    void (*dismiss)(const struct gic *gic);
    void (*signal_core)(const struct gic *gic, uint64_t mpidr, uint32_t id);
};

extern const struct gic_driver gicv2_driver, gicv3_driver;

static inline void gic_enable_as_most_urgent(uintptr_t frame, uint32_t id)
{
    uintptr_t priorities = frame + GIC_PRIORITY + (id & ~3U);

    mmio_write(frame + GIC_GROUP, mmio_read(frame + GIC_GROUP) & ~(1U << id));
    mmio_write(priorities, mmio_read(priorities) & ~(0xffU << (id % 4 * 8)));
    mmio_write(frame + GIC_SET_ENABLE, 1U << id);
}

static inline void gic_raise_shared(const struct gic *gic, uint32_t id)
{
    uintptr_t pending = gic->distributor.base + GIC_SET_PENDING + id / 32 * sizeof(uint32_t);

    /* Linux must find the submissions when the interrupt arrives. */
    BARRIER("dsb ishst");
    mmio_write(pending, 1U << (id % 32));
}

#endif
