/* Each core sees its own CPU interface, and its own first 32 interrupts in the distributor. */
#include "drivers/gic.h"

#define DISTRIBUTOR_TARGETS 0x800
#define CORE_ACKNOWLEDGE    0x00c
#define CORE_END            0x010

#define ID_MASK 0x3ffU

/* The targets of a core's own interrupts read as the bit of its CPU interface. */
static uintptr_t start_core(const struct gic *gic, uint64_t mpidr, uint32_t *target)
{
    (void)mpidr;
    *target = mmio_read_byte(gic->distributor + DISTRIBUTOR_TARGETS);
    return gic->distributor;
}

static void route(const struct gic *gic, uint32_t id, uint32_t target)
{
    /* Another core may be setting the byte beside it. */
    mmio_write_byte(gic->distributor + DISTRIBUTOR_TARGETS + id, (uint8_t)target);
}

static uint32_t dismiss(const struct gic *gic)
{
    uint32_t taken = mmio_read(gic->cores + CORE_ACKNOWLEDGE);

    if ((taken & ID_MASK) < GIC_FIRST_SPECIAL_ID)
        mmio_write(gic->cores + CORE_END, taken);
    return taken & ID_MASK;
}

const struct gic_driver gicv2_driver = {
    .secure_is_fiq = true,
    .start_core = start_core,
    .make_secure = gic_clear_group,
    .route = route,
    .dismiss = dismiss,
};
