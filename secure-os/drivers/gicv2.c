/* Each core sees its own CPU interface, and its own first 32 interrupts in the distributor. */
#include "drivers/gic.h"

#define DISTRIBUTOR_TARGETS 0x800
#define CORE_ACKNOWLEDGE    0x00c
#define CORE_END            0x010

#define ID_MASK 0x3ffU

static uintptr_t private_frame(const struct gic *gic, uint64_t core)
{
    (void)core;
    return gic->distributor.base;
}

static void make_secure(uintptr_t frame, uint32_t id)
{
    gic_clear_group(frame, id);
}

static void route(const struct gic *gic, uint32_t id, uint64_t mpidr)
{
    gic_set_byte(gic->distributor.base + DISTRIBUTOR_TARGETS, id, 1U << (mpidr & 7));
}

static uint32_t dismiss(const struct gic *gic)
{
    uint32_t taken = mmio_read(gic->cores.base + CORE_ACKNOWLEDGE);

    if ((taken & ID_MASK) < GIC_FIRST_SPECIAL_ID)
        mmio_write(gic->cores.base + CORE_END, taken);
    return taken & ID_MASK;
}

const struct gic_driver gicv2_driver = {
    .secure_is_fiq = true,
    .private_frame = private_frame,
    .make_secure = make_secure,
    .route = route,
    .dismiss = dismiss,
};
