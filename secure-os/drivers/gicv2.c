/* Each core sees its own copy of the CPU interface, and of the distributor's first 32 interrupts.
 */
#include "drivers/gic.h"

#define DISTRIBUTOR_SIGNAL 0xf00
#define CORE_ACKNOWLEDGE   0x00c
#define CORE_END           0x010

#define ID_MASK      0x3ffU
#define TARGET_SHIFT 16

static void enable_private(const struct gic *gic, uint64_t core, uint32_t id)
{
    (void)core;
    gic_enable_as_most_urgent(gic->distributor.base, id);
}

static void dismiss(const struct gic *gic)
{
    /* For a signal, the upper bits name its sender, and must be written back. */
    uint32_t taken = mmio_read(gic->cores.base + CORE_ACKNOWLEDGE);

    if ((taken & ID_MASK) < GIC_FIRST_SPECIAL_ID)
        mmio_write(gic->cores.base + CORE_END, taken);
}

static void signal_core(const struct gic *gic, uint64_t mpidr, uint32_t id)
{
    BARRIER("dsb ishst");
    mmio_write(gic->distributor.base + DISTRIBUTOR_SIGNAL, 1U << (TARGET_SHIFT + (mpidr & 7)) | id);
}

const struct gic_driver gicv2_driver = {
    .secure_is_fiq = true,
    .enable_private = enable_private,
    .dismiss = dismiss,
    .signal_core = signal_core,
};
