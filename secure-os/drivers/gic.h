/* The interrupt controller, which TF-A has already set up. */
#pragma once

#include "arch/aarch64/cpu.h"
#include "drivers/mmio.h"

/* The distributor's. A GICv3 redistributor has them too, for its core's own interrupts. */
#define GIC_GROUP         0x080
#define GIC_SET_ENABLE    0x100
#define GIC_CLEAR_ENABLE  0x180
#define GIC_SET_PENDING   0x200
#define GIC_CLEAR_PENDING 0x280
#define GIC_PRIORITY      0x400 /* a byte for each interrupt */
#define GIC_TRIGGER       0xc00

#define GIC_MOST_URGENT 0x00U
#define GIC_NEVER_TAKEN 0xffU

#define GIC_FIRST_SPECIAL_ID 1020

struct gic {
    const struct gic_driver *driver;
    uintptr_t distributor;
    uintptr_t cores; /* GICv2's CPU interface, or GICv3's redistributors */
    uint64_t cores_size, redistributor_size;
};

struct gic_driver {
    /* In the secure world, Linux's interrupts arrive on the other line, which stays masked. */
    bool secure_is_fiq;
    /*
     * Returns the registers of this core's own interrupts, or 0 if they are not where they should
     * be. `target` gets what `route` calls this core, which only the core itself can find out.
     */
    uintptr_t (*start_core)(const struct gic *gic, uint64_t mpidr, uint32_t *target);
    /* Puts an interrupt of either frame beyond Linux's reach. */
    void (*make_secure)(uintptr_t frame, uint32_t id);
    void (*route)(const struct gic *gic, uint32_t id, uint32_t target);
    /* Acknowledges and ends the pending secure interrupt, if there is one. Returns its ID. */
    uint32_t (*dismiss)(const struct gic *gic);
};

extern const struct gic_driver gicv2_driver, gicv3_driver;

/* In the registers that have a bit for each interrupt. */
static inline uintptr_t gic_word(uintptr_t registers, uint32_t id)
{
    return registers + id / 32 * sizeof(uint32_t);
}

static inline uint32_t gic_bit(uint32_t id)
{
    return 1U << (id % 32);
}

static inline void gic_clear_group(uintptr_t frame, uint32_t id)
{
    uintptr_t word = gic_word(frame + GIC_GROUP, id);

    mmio_write(word, mmio_read(word) & ~gic_bit(id));
}

static inline void gic_enable(uintptr_t frame, uint32_t id, bool on)
{
    mmio_write(gic_word(frame + (on ? GIC_SET_ENABLE : GIC_CLEAR_ENABLE), id), gic_bit(id));
}

static inline void gic_raise_shared(const struct gic *gic, uint32_t id)
{
    /* Linux must find the submissions when the interrupt arrives. */
    BARRIER("dsb ishst");
    mmio_write(gic_word(gic->distributor + GIC_SET_PENDING, id), gic_bit(id));
}
