/* The interrupt controller, which TF-A has already set up. */
#ifndef GIC_H
#define GIC_H

#include <stdint.h>

#define GIC_DISTRIBUTOR_SIZE   0x10000UL
#define GIC_REDISTRIBUTOR_SIZE 0x20000UL

struct gic {
    uintptr_t distributor, redistributors;
};

/* Makes one of a core's own interrupts secure, and more urgent than any that Linux can mask. */
void gic_enable_private(const struct gic *gic, uint64_t core, uint32_t id);

/* Acknowledges and ends the pending secure interrupt, if there is one. */
void gic_dismiss(void);

void gic_raise_shared(const struct gic *gic, uint32_t id);
void gic_signal_core(uint64_t mpidr, uint32_t id);

#endif
