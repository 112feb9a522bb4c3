#include "drivers/gic.h"

#define PRIVATE_FRAME      0x10000
#define GROUP_MODIFIER     0xd00
#define DISTRIBUTOR_ROUTES 0x6000

static uintptr_t private_frame(const struct gic *gic, uint64_t core)
{
    return gic->cores.base + core * GIC_REDISTRIBUTOR_SIZE + PRIVATE_FRAME;
}

static void make_secure(uintptr_t frame, uint32_t id)
{
    uintptr_t modifiers = gic_word(frame + GROUP_MODIFIER, id);

    /* With the group bit clear, this means secure group 1. */
    mmio_write(modifiers, mmio_read(modifiers) | gic_bit(id));
    gic_clear_group(frame, id);
}

static void route(const struct gic *gic, uint32_t id, uint64_t mpidr)
{
    uintptr_t entry = gic->distributor.base + DISTRIBUTOR_ROUTES + id * sizeof(uint64_t);

    mmio_write(entry, (uint32_t)mpidr);
    mmio_write(entry + sizeof(uint32_t), 0);
}

static uint32_t dismiss(const struct gic *gic)
{
    uint64_t id = READ_SYSREG(icc_iar1_el1);

    (void)gic;
    if (id < GIC_FIRST_SPECIAL_ID)
        WRITE_SYSREG(icc_eoir1_el1, id);
    return (uint32_t)id;
}

const struct gic_driver gicv3_driver = {
    .secure_is_fiq = false,
    .private_frame = private_frame,
    .make_secure = make_secure,
    .route = route,
    .dismiss = dismiss,
};
