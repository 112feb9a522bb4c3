#include <stdbool.h>

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/smc.h>

#include "check.h"
#include "portable/shared.h"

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
    *world = (struct world){.ram = {{{BASE, PAGES}}, 1, world->taken}};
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

static void pages_of_several_ranges_stay_apart(void)
{
    static const struct ram_range ranges[] = {{BASE, 3}, {1UL << 39, 5}, {0x1000, 2}};
    struct world world;
    uint32_t count = 0;

    set_up(&world);
    for (world.ram.count = 0; world.ram.count < 3; world.ram.count++)
        world.ram.ranges[world.ram.count] = ranges[world.ram.count];
    for (const struct ram_range *range = ranges; range < ranges + 3; range++) {
        uint64_t end = range->base + range->pages * RM_PAGE_SIZE;

        CHECK(!shared_is_normal_page(&world.ram, range->base - RM_PAGE_SIZE));
        CHECK(!shared_is_normal_page(&world.ram, end));
        for (uint64_t address = range->base; address < end; address += RM_PAGE_SIZE) {
            CHECK_EQUAL(shared_add_page(&world.ram, world.enclaves, address), 0);
            CHECK_EQUAL(shared_add_page(&world.ram, world.enclaves + 1, address), -RM_EEXIST);
            CHECK_EQUAL(shared_page_address(&world.ram, world.enclaves, count++), address);
        }
    }
    CHECK_EQUAL(shared_drop_page(&world.ram, world.enclaves), 0x2000);
    world.ram.count = 2;
    CHECK_EQUAL(shared_add_page(&world.ram, world.enclaves, 0x2000), -RM_EFAULT);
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

static uint64_t page_at(uint64_t index)
{
    return BASE + index * RM_PAGE_SIZE;
}

/* Gives the first enclave an output page, and then pages 1 and 2 as rings. */
static struct region *set_up_rings(struct world *world)
{
    set_up(world);
    for (uint64_t page = 0; page <= RM_RING_PAGES; page++) {
        CHECK_EQUAL(shared_add_page(&world->ram, world->enclaves, page_at(page)), 0);
        if (page == 0)
            CHECK_EQUAL(shared_commit(world->enclaves, RM_TAG_OUTPUT, detail), 0);
    }
    CHECK_EQUAL(shared_commit(world->enclaves, RM_TAG_RINGS, detail), 0);
    return shared_find(world->enclaves, RM_TAG_RINGS);
}

static void offer_pages(struct world *world, uint64_t first)
{
    for (uint64_t page = first; page < first + RM_RING_PAGES; page++)
        CHECK_EQUAL(shared_add_spare(&world->ram, world->enclaves, page_at(page)), 0);
    CHECK_EQUAL(shared_offer_spare(world->enclaves, (uint64_t[]){33, 44}), 0);
}

static void spare_pages_are_checked_as_others_are(void)
{
    struct world world;
    struct shared_memory *enclave = world.enclaves, *other = enclave + 1;

    set_up_rings(&world);
    CHECK_EQUAL(shared_add_spare(&world.ram, enclave, page_at(PAGES)), -RM_EFAULT);
    CHECK_EQUAL(shared_add_spare(&world.ram, enclave, page_at(1)), -RM_EEXIST);
    offer_pages(&world, 10);
    CHECK_EQUAL(shared_add_spare(&world.ram, enclave, page_at(12)), -RM_EDQUOT);
    CHECK_EQUAL(shared_add_page(&world.ram, other, page_at(10)), -RM_EEXIST);
    other->quota = 0;
    CHECK_EQUAL(shared_add_spare(&world.ram, other, page_at(12)), -RM_EDQUOT);
}

static void an_offer_needs_whole_rings_on_both_sides(void)
{
    struct world world;
    struct region *rings = set_up_rings(&world);
    struct shared_memory *enclave = world.enclaves, *other = enclave + 1;

    CHECK_EQUAL(shared_add_spare(&world.ram, enclave, page_at(10)), 0);
    CHECK_EQUAL(shared_offer_spare(enclave, detail), -RM_EINVAL);
    CHECK_EQUAL(shared_add_spare(&world.ram, enclave, page_at(11)), 0);
    CHECK(!shared_take_spare(enclave, rings));

    CHECK_EQUAL(shared_offer_spare(other, detail), -RM_ENOENT);
    CHECK_EQUAL(shared_add_page(&world.ram, other, page_at(20)), 0);
    CHECK_EQUAL(shared_commit(other, RM_TAG_RINGS, detail), 0);
    CHECK_EQUAL(shared_offer_spare(other, detail), -RM_ENOENT);
}

static void linux_gets_the_old_rings_only_after_the_swap(void)
{
    struct world world;
    struct region *rings = set_up_rings(&world);
    struct shared_memory *enclave = world.enclaves;

    rings->mapped = RM_RING_PAGES;
    offer_pages(&world, 10);
    CHECK_EQUAL(shared_page_address(&world.ram, enclave, 1), page_at(1));
    CHECK_EQUAL(rings->detail[0], 11);
    CHECK(shared_take_spare(enclave, rings));
    CHECK(!shared_take_spare(enclave, rings));
    CHECK_EQUAL(shared_page_address(&world.ram, enclave, 0), page_at(0));
    CHECK_EQUAL(shared_page_address(&world.ram, enclave, 1), page_at(10));
    CHECK_EQUAL(shared_page_address(&world.ram, enclave, 2), page_at(11));
    CHECK(rings->detail[0] == 33 && rings->detail[1] == 44 && rings->mapped == 0);
    CHECK_EQUAL(enclave->replacements, 1);

    CHECK_EQUAL(shared_add_page(&world.ram, enclave + 1, page_at(2)), -RM_EEXIST);
    CHECK_EQUAL(shared_drop_spare(&world.ram, enclave), page_at(2));
    CHECK_EQUAL(shared_drop_spare(&world.ram, enclave), page_at(1));
    CHECK_EQUAL(shared_drop_spare(&world.ram, enclave), -RM_ENOENT);
    CHECK_EQUAL(shared_add_page(&world.ram, enclave + 1, page_at(2)), 0);
    CHECK_EQUAL(shared_add_page(&world.ram, enclave + 1, page_at(10)), -RM_EEXIST);
}

static void dropping_a_spare_page_withdraws_the_offer(void)
{
    struct world world;
    struct region *rings = set_up_rings(&world);

    offer_pages(&world, 10);
    CHECK_EQUAL(shared_drop_spare(&world.ram, world.enclaves), page_at(11));
    CHECK(!shared_take_spare(world.enclaves, rings));
    CHECK_EQUAL(shared_page_address(&world.ram, world.enclaves, 2), page_at(2));
}

static void nobody_waits_for_the_spare_pages(void)
{
    struct world world;
    struct region *rings = set_up_rings(&world);
    struct shared_memory *enclave = world.enclaves;

    offer_pages(&world, 10);
    enclave->spare.busy = true;
    CHECK_EQUAL(shared_add_spare(&world.ram, enclave, page_at(12)), -RM_EBUSY);
    CHECK_EQUAL(shared_drop_spare(&world.ram, enclave), -RM_EBUSY);
    CHECK_EQUAL(shared_offer_spare(enclave, detail), -RM_EBUSY);
    CHECK(!shared_take_spare(enclave, rings));
    enclave->spare.busy = false;
    CHECK(shared_take_spare(enclave, rings));
}

int main(void)
{
    only_pages_of_normal_ram_are_taken();
    pages_of_several_ranges_stay_apart();
    regions_are_frozen_and_limited();
    for (int round = 0; round < 200; round++)
        no_page_ever_has_two_owners();
    spare_pages_are_checked_as_others_are();
    an_offer_needs_whole_rings_on_both_sides();
    linux_gets_the_old_rings_only_after_the_swap();
    dropping_a_spare_page_withdraws_the_offer();
    nobody_waits_for_the_spare_pages();
    return 0;
}
