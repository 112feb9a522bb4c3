/* Lets Linux be restarted in one scenario alone, and shows a fresh one what enclaves still hold. */
#include "probe.h"

/* These keep each call short. */
#define BYTES_PER_PART 64
#define PAGES_PER_PART 8

#if WITH_RESTART
WRAP(restart_take_step);

/* Elsewhere Linux is silent on purpose, and the drill must go on. */
bool __wrap_restart_take_step(const struct core *core)
{
    return ((DRILL_RESTARTS && probe_scenario == DRILL_RESTARTS) || restart_is_under_way()) &&
           __real_restart_take_step(core);
}
#endif

static int64_t count_taken(uint64_t first, uint64_t end)
{
    int64_t count = 0;

    for (uint64_t byte = first; byte < end; byte++)
        count += system_config.normal_ram->taken[byte] != 0;
    return count;
}

static int64_t count_mapped(const struct enclave *enclave, uint64_t first)
{
    int64_t count = 0;

    for (uint64_t page = first; page < earlier(first + PAGES_PER_PART, enclave->shared.quota);
         page++)
        count += mmu_is(&enclave->space, RM_SHARED_BASE + page * RM_PAGE_SIZE, MAP_USER_SHARED);
    return count;
}

static uint64_t restarts_inspected;

bool restarts_await_inspection(void)
{
    return restarts_inspected != linux_life.restarts;
}

/* The bitmap of pages comes first, and then each enclave's page tables, as if all had one quota. */
int64_t restarts_count_held(uint64_t part)
{
    uint64_t first = part * BYTES_PER_PART, per_enclave = DRILL_LARGEST_QUOTA / PAGES_PER_PART + 1;

    if (first < DRILL_BITMAP_BYTES)
        return count_taken(first, earlier(first + BYTES_PER_PART, DRILL_BITMAP_BYTES));
    part = (first - DRILL_BITMAP_BYTES) / BYTES_PER_PART;
    if (part / per_enclave >= system_config.enclave_count) {
        restarts_inspected = linux_life.restarts;
        return -1;
    }
    return count_mapped(&system_config.enclaves[part / per_enclave],
                        part % per_enclave * PAGES_PER_PART);
}
