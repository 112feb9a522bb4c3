#include <stdbool.h>

#include <ringmaster/abi/errors.h>

#include "check.h"
#include "core/shared.h"

#define BASE  0x40000000UL
#define PAGES 64
#define QUOTA 40

struct world {
    uint8_t taken[PAGES / 8];
    uint32_t pages[2][QUOTA];
    struct normal_ram ram;
    struct shared_memory enclaves[2];
};

static const uint64_t detail[2] = {11, 22};

static void set_up(struct world *world)
{
    *world = (struct world){.ram = {BASE, PAGES, world->taken}};
    for (int i = 0; i < 2; i++)
        world->enclaves[i] = (struct shared_memory){.quota = QUOTA, .pages = world->pages[i]};
}

static void only_pages_of_normal_ram_are_taken(void)
{
    static const uint64_t bad[] = {
        0, BASE - RM_PAGE_SIZE, BASE + 1, BASE + PAGES * RM_PAGE_SIZE, BASE + (1UL << 44), -4096UL,
    };
    struct world world;

    set_up(&world);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK_EQUAL(shared_add_page(&world.ram, world.enclaves, bad[i]), -RM_EFAULT);
    CHECK_EQUAL(shared_add_page(&world.ram, world.enclaves, BASE + (PAGES - 1) * RM_PAGE_SIZE), 0);
}

static void regions_are_frozen_and_limited(void)
{
    struct world world;
    struct shared_memory *enclave = world.enclaves;

    set_up(&world);
    CHECK_EQUAL(shared_commit(enclave, 0, detail), -RM_EINVAL);
    for (uint64_t tag = 0; tag < RM_MAX_REGIONS; tag++) {
        CHECK_EQUAL(shared_add_page(&world.ram, enclave, BASE + tag * RM_PAGE_SIZE), 0);
        CHECK(!shared_find(enclave, tag));
        CHECK_EQUAL(shared_commit(enclave, tag, detail), 0);
        CHECK_EQUAL(shared_find(enclave, tag)->first, tag);
        CHECK_EQUAL(shared_find(enclave, tag)->detail[1], 22);
        CHECK_EQUAL(shared_drop_page(&world.ram, enclave), -RM_ENOENT);
    }
    CHECK_EQUAL(shared_add_page(&world.ram, enclave, BASE + 50 * RM_PAGE_SIZE), 0);
    CHECK_EQUAL(shared_commit(enclave, 3, detail), -RM_EEXIST);
    CHECK_EQUAL(shared_commit(enclave, 99, detail), -RM_ENOSPC);
}

/* Holds random calls against a model that just lists each page's owner. */
static void no_page_ever_has_two_owners(void)
{
    struct world world;
    bool owned[PAGES] = {false};
    uint32_t counts[2] = {0};

    set_up(&world);
    for (int step = 0; step < 300; step++) {
        uint32_t who = random_below(4) == 0;
        uint32_t page = random_below(PAGES);
        struct shared_memory *enclave = &world.enclaves[who];
        int expected = counts[who] == QUOTA ? -RM_EDQUOT : 0;

        if (random_below(5) == 0) {
            int64_t dropped = shared_drop_page(&world.ram, enclave);

            if (dropped >= 0) {
                owned[((uint64_t)dropped - BASE) / RM_PAGE_SIZE] = false;
                counts[who]--;
            }
            continue;
        }
        expected = owned[page] ? -RM_EEXIST : expected;
        CHECK_EQUAL(shared_add_page(&world.ram, enclave, BASE + page * RM_PAGE_SIZE), expected);
        owned[page] |= expected == 0;
        counts[who] += expected == 0;
        if (random_below(20) == 0)
            shared_commit(enclave, (uint64_t)step, detail);
    }
}

int main(void)
{
    only_pages_of_normal_ram_are_taken();
    regions_are_frozen_and_limited();
    for (int round = 0; round < 200; round++)
        no_page_ever_has_two_owners();
    return 0;
}
