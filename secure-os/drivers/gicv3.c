#include "arch/aarch64/cpu.h"
#include "drivers/gic.h"
#include "drivers/mmio.h"

#define PRIVATE_FRAME  0x10000
#define GROUP          0x080
#define SET_ENABLE     0x100
#define SET_PENDING    0x200
#define PRIORITY       0x400
#define GROUP_MODIFIER 0xd00

#define FIRST_SPECIAL_ID 1020

void gic_enable_private(const struct gic *gic, uint64_t core, uint32_t id)
{
    uintptr_t frame = gic->redistributors + core * GIC_REDISTRIBUTOR_SIZE + PRIVATE_FRAME;
    uintptr_t priorities = frame + PRIORITY + (id & ~3U);
    uint32_t bit = 1U << id;

    /* Group bit clear and modifier set: secure group 1. */
    mmio_write(frame + GROUP, mmio_read(frame + GROUP) & ~bit);
    mmio_write(frame + GROUP_MODIFIER, mmio_read(frame + GROUP_MODIFIER) | bit);
    mmio_write(priorities, mmio_read(priorities) & ~(0xffU << (id % 4 * 8)));
    mmio_write(frame + SET_ENABLE, bit);
}

void gic_dismiss(void)
{
    uint64_t id = READ_SYSREG(icc_iar1_el1);

    if (id < FIRST_SPECIAL_ID)
        WRITE_SYSREG(icc_eoir1_el1, id);
}

void gic_raise_shared(const struct gic *gic, uint32_t id)
{
    /* Linux must find the submissions when the interrupt arrives. */
    BARRIER("dsb ishst");
    mmio_write(gic->distributor + SET_PENDING + id / 32 * sizeof(uint32_t), 1U << (id % 32));
}

void gic_signal_core(uint64_t mpidr, uint32_t id)
{
    BARRIER("dsb ishst");
    WRITE_SYSREG(icc_sgi1r_el1, (uint64_t)id << 24 | 1UL << (mpidr & 0xf));
    BARRIER("isb");
}
