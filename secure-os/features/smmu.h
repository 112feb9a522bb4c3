/*
 * An SMMUv3, set up once, at boot. Its tables are constants in the image, which the loader has
 * written through to RAM, so it reads them uncached. It reports no fault: it only refuses.
 */
#pragma once

#include <stdint.h>

/* A write to a register, or a wait until its `awaited` bits have the value. */
struct smmu_access {
    uint32_t offset, value, awaited;
    uint32_t with_ats; /* more bits of the value, if the SMMU has ATS */
    const void *table; /* for a register of 64 bits: its address is added to the value */
};

struct smmu {
    uintptr_t base;
    uint32_t stream_bits;
    const struct smmu_access *start_up; /* until one at offset 0 */
};

/* Panics if it can't, since Linux must not start then. */
void smmu_confine(const struct smmu *smmu);
