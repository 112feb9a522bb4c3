/*
 * An SMMUv3, set up once, at boot. Its tables are constants in the image, which the loader has
 * written through to RAM, so it reads them uncached. It reports no fault: it only refuses.
 */
#pragma once

#define SMMU_SIZE 0x20000

/* An entry's first three words. It is valid, and only stage 2 translates. */
#define SMMU_ENTRY_STAGE2     0xd
#define SMMU_ENTRY_ATTRIBUTES 0x100000000000 /* the device's own shareability */
/* As Linux's stage 2: 40-bit addresses in and out, from level 1, with 4 KiB pages, in AArch64. */
#define SMMU_ENTRY_TRANSLATION 0xa005800000000

#ifndef __ASSEMBLER__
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
#endif
