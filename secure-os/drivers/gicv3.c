#include "drivers/gic.h"

#define PRIVATE_FRAME  0x10000
#define GROUP_MODIFIER 0xd00

static void enable_private(const struct gic *gic, uint64_t core, uint32_t id)
{
    uintptr_t frame = gic->cores.base + core * GIC_REDISTRIBUTOR_SIZE + PRIVATE_FRAME;

    /* With the group bit clear, this means secure group 1. */
    mmio_write(frame + GROUP_MODIFIER, mmio_read(frame + GROUP_MODIFIER) | 1U << id);
    gic_enable_as_most_urgent(frame, id);
}

static void dismiss(const struct gic *gic)
{
    uint64_t id = READ_SYSREG(icc_iar1_el1);

    (void)gic;
    if (id < GIC_FIRST_SPECIAL_ID)
        WRITE_SYSREG(icc_eoir1_el1, id);
}

static void signal_core(const struct gic *gic, uint64_t mpidr, uint32_t id)
{
    (void)gic;
    BARRIER("dsb ishst");
    WRITE_SYSREG(icc_sgi1r_el1, (uint64_t)id << 24 | 1UL << (mpidr & 0xf));
    BARRIER("isb");
}

const struct gic_driver gicv3_driver = {
    .secure_is_fiq = false,
    .enable_private = enable_private,
    .dismiss = dismiss,
    .signal_core = signal_core,
};
