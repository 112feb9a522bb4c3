#include "kernel/console.h"
#include "kernel/system.h"

#define FEATURES 0x00
#define SIZES    0x04
#define GRANULES 0x14

#define HAS_STAGE2      (1U << 0)
#define HAS_AARCH64     (1U << 3)
#define HAS_ATS         (1U << 10)
#define HAS_TWO_LEVELS  (1U << 27)
#define STREAM_BITS     0x3fU
#define IS_PRESET       (7U << 28) /* its tables or its queues are at addresses of its own */
#define HAS_4K_PAGES    (1U << 4)
#define OUTPUT_BITS     7U
#define FORTY_BITS      2U
#define LONGEST_WAIT_US 100000

static void await(uintptr_t address, uint32_t mask, uint32_t value)
{
    uint64_t limit = microseconds_from_now(LONGEST_WAIT_US);

    while ((mmio_read(address) & mask) != value)
        if (cpu_counter() > limit)
            panic("the SMMU does not answer");
}

static bool is_suitable(const struct smmu *smmu)
{
    uint32_t sizes = mmio_read(smmu->base + SIZES), granules = mmio_read(smmu->base + GRANULES);

    return !(~mmio_read(smmu->base + FEATURES) & (HAS_STAGE2 | HAS_AARCH64 | HAS_TWO_LEVELS)) &&
           !(sizes & IS_PRESET) && (sizes & STREAM_BITS) >= smmu->stream_bits &&
           granules & HAS_4K_PAGES && (granules & OUTPUT_BITS) >= FORTY_BITS;
}

void smmu_confine(const struct smmu *smmu)
{
    bool has_ats = mmio_read(smmu->base + FEATURES) & HAS_ATS;

    if (!is_suitable(smmu))
        panic("the SMMU lacks what docs/stage2.md lists, or the board file's `stream_bits`");
    for (const struct smmu_access *access = smmu->start_up; access->offset; access++) {
        uintptr_t address = smmu->base + access->offset;
        uint64_t value = (uintptr_t)access->table + access->value;

        value |= has_ats ? access->with_ats : 0;
        if (access->awaited)
            await(address, access->awaited, (uint32_t)value);
        else
            mmio_write(address, (uint32_t)value);
        if (access->table)
            mmio_write(address + sizeof(uint32_t), (uint32_t)(value >> 32));
    }
}
