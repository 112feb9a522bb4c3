#include "features/smmu.h"

#include "kernel/console.h"
#include "kernel/system.h"

#define FEATURES         0x00
#define SIZES            0x04
#define GRANULES         0x14
#define CONTROL          0x20
#define CONTROL_ANSWER   0x24
#define TABLE_ATTRIBUTES 0x28
#define BYPASS           0x44
#define STREAM_TABLE     0x80
#define STREAM_FORMAT    0x88
#define COMMANDS         0x90
#define COMMANDS_GIVEN   0x98
#define COMMANDS_DONE    0x9c

#define HAS_STAGE2      (1U << 0)
#define HAS_AARCH64     (1U << 3)
#define HAS_ATS         (1U << 10)
#define HAS_TWO_LEVELS  (1U << 27)
#define STREAM_BITS     0x3fU
#define IS_PRESET       (7U << 28) /* its tables or its queues are at addresses of its own */
#define HAS_4K_PAGES    (1U << 4)
#define OUTPUT_BITS     7U
#define FORTY_BITS      2U
#define TRANSLATES      (1U << 0)
#define TAKES_COMMANDS  (1U << 3)
#define CHECKS_ATS      (1U << 4)
#define ABORTS          (1U << 20)
#define UPDATES         (1U << 31)
#define TWO_LEVELS      (1U << 16)
#define SPLIT_SHIFT     6
#define QUEUE_BITS      2
#define POSITION_BITS   7U
#define LONGEST_WAIT_US 100000

extern const uint64_t smmu_stream_table[];

/* It forgets every stream's entry, and every translation, and then waits until that is so. */
#define COMMAND_COUNT 3
static const _Alignas(64) uint64_t commands[1 << QUEUE_BITS][2] = {{0x04, 31}, {0x30}, {0x46}};

static void await(uintptr_t address, uint32_t mask, uint32_t value)
{
    uint64_t limit = microseconds_from_now(LONGEST_WAIT_US);

    while ((mmio_read(address) & mask) != value)
        if (cpu_counter() > limit)
            panic("the SMMU does not answer");
}

static void control(const struct smmu *smmu, uint32_t value)
{
    mmio_write(smmu->base + CONTROL, value);
    await(smmu->base + CONTROL_ANSWER, UINT32_MAX, value);
}

static void write_address(uintptr_t to, uint64_t value)
{
    mmio_write(to, (uint32_t)value);
    mmio_write(to + sizeof(uint32_t), (uint32_t)(value >> 32));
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
    uintptr_t base = smmu->base;
    uint32_t features = mmio_read(base + FEATURES);
    /* Or a card could claim that it has translated an address itself. */
    uint32_t enabled = TAKES_COMMANDS | (features & HAS_ATS ? CHECKS_ATS : 0);

    if (!is_suitable(smmu))
        panic("the SMMU lacks what docs/stage2.md lists, or the board file's `stream_bits`");
    await(base + BYPASS, UPDATES, 0);
    mmio_write(base + BYPASS, UPDATES | ABORTS);
    await(base + BYPASS, UPDATES, 0);
    control(smmu, 0);
    mmio_write(base + TABLE_ATTRIBUTES, 0);
    write_address(base + STREAM_TABLE, (uintptr_t)smmu_stream_table);
    mmio_write(base + STREAM_FORMAT, TWO_LEVELS | SMMU_SPLIT << SPLIT_SHIFT | smmu->stream_bits);
    write_address(base + COMMANDS, (uintptr_t)commands | QUEUE_BITS);
    mmio_write(base + COMMANDS_GIVEN, 0);
    mmio_write(base + COMMANDS_DONE, 0);
    control(smmu, enabled);
    mmio_write(base + COMMANDS_GIVEN, COMMAND_COUNT);
    await(base + COMMANDS_DONE, POSITION_BITS, COMMAND_COUNT);
    control(smmu, enabled | TRANSLATES);
}
