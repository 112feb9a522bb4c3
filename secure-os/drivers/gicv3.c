#include "drivers/gic.h"

#define PRIVATE_FRAME      0x10000
#define CORE_AFFINITY      0x00c
#define GROUP_MODIFIER     0xd00
#define DISTRIBUTOR_ROUTES 0x6000

/* In the first register of each. */
#define ENABLE_SECURE_GROUP_1    (1U << 2)
#define DISTRIBUTOR_IS_WRITING   (1U << 31)
#define REDISTRIBUTOR_IS_WRITING (1U << 3)
#define FIRST_SHARED_ID          32

static uintptr_t start_core(const struct gic *gic, uint64_t mpidr, uint32_t *target)
{
    /* TF-A turns this group on only if its port has an interrupt in it. */
    mmio_write(gic->distributor, mmio_read(gic->distributor) | ENABLE_SECURE_GROUP_1);
    *target = (uint32_t)mpidr;
    for (uint64_t offset = 0; offset < gic->cores_size; offset += gic->redistributor_size)
        if (mmio_read(gic->cores + offset + CORE_AFFINITY) == mpidr)
            return gic->cores + offset + PRIVATE_FRAME;
    return 0;
}

/* An interrupt's group may change only once it is disabled. */
static void await_disabling(uintptr_t frame, uint32_t id)
{
    bool is_shared = id >= FIRST_SHARED_ID;

    while (is_shared ? mmio_read(frame) & DISTRIBUTOR_IS_WRITING
                     : mmio_read(frame - PRIVATE_FRAME) & REDISTRIBUTOR_IS_WRITING)
        cpu_relax();
}

static void make_secure(uintptr_t frame, uint32_t id)
{
    uintptr_t modifiers = gic_word(frame + GROUP_MODIFIER, id);

    await_disabling(frame, id);
    /* With the group bit clear, this means secure group 1. */
    mmio_write(modifiers, mmio_read(modifiers) | gic_bit(id));
    gic_clear_group(frame, id);
}

static void route(const struct gic *gic, uint32_t id, uint32_t target)
{
    uintptr_t entry = gic->distributor + DISTRIBUTOR_ROUTES + id * sizeof(uint64_t);

    mmio_write(entry, target);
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
    .start_core = start_core,
    .make_secure = make_secure,
    .route = route,
    .dismiss = dismiss,
};
