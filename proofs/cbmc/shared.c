/*
 * The invariant at the head of portable/shared.h, for one enclave among any others. What it says of
 * every page is assumed and proved of one that CBMC chooses freely, which comes to the same. The
 * runner defines MOST_QUOTA and MOST_REGIONS.
 */
#include "proof.h"

#include <ringmaster/abi/memory.h>

#undef RM_MAX_REGIONS
#define RM_MAX_REGIONS MOST_REGIONS

#include "portable/shared.c"

#define MOST_RAM_PAGES (1ULL << 32)

static struct normal_ram ram;
static uint64_t ram_pages;
static struct shared_memory own;
static uint32_t own_pages[MOST_QUOTA];

/* The ones that stand for all. */
static uint32_t some_page, some_position;
static unsigned some_region;
static bool is_held_by_another; /* that page, by any other enclave */

struct holders {
    bool one, several;
};

static struct holders with(struct holders holders, bool holds)
{
    return (struct holders){holders.one | holds, holders.several | (holders.one & holds)};
}

static struct holders holders_of_page(void)
{
    struct holders holders = {.one = is_held_by_another};

    for (uint32_t i = 0; i < MOST_QUOTA; i++)
        holders = with(holders, (i < own.added) & (own_pages[i] == some_page));
    for (uint32_t i = 0; i < RM_RING_PAGES; i++)
        holders = with(holders, (i < own.spare.count) & (own.spare.pages[i] == some_page));
    return holders;
}

static bool has_one_owner_if_taken(void)
{
    struct holders holders = holders_of_page();
    bool is_taken = some_page < ram_pages && ram.taken[some_page / 8] >> some_page % 8 & 1U;

    return holders.one == is_taken && !holders.several;
}

static unsigned index_of_rings(const struct shared_memory *shared)
{
    for (unsigned i = 0; i < RM_MAX_REGIONS; i++)
        if (i < shared->region_count && shared->regions[i].tag == RM_TAG_RINGS)
            return i;
    return RM_MAX_REGIONS;
}

static bool regions_are_sound(const struct shared_memory *shared)
{
    uint32_t end = 0;
    bool holds = true;

    for (unsigned i = 0; i < RM_MAX_REGIONS && i < shared->region_count; i++) {
        const struct region *region = &shared->regions[i];

        holds &= region->first == end && region->count > 0 && region->count <= MOST_QUOTA;
        end = region->first + region->count;
        for (unsigned before = 0; before < i; before++)
            holds &= shared->regions[before].tag != region->tag;
    }
    return holds && end == shared->committed;
}

static bool counts_are_sound(const struct shared_memory *shared)
{
    return shared->committed <= shared->added && shared->added <= shared->quota &&
           shared->spare.count <= (shared->quota ? RM_RING_PAGES : 0) &&
           shared->region_count <= RM_MAX_REGIONS;
}

static bool offer_is_sound(struct shared_memory *shared)
{
    bool holds = shared->spare.count == RM_RING_PAGES && index_of_rings(shared) < RM_MAX_REGIONS;

    for (unsigned i = 0; i < RM_MAX_REGIONS; i++)
        holds &= IMPLIES(i == index_of_rings(shared), shared->regions[i].count == RM_RING_PAGES);
    return IMPLIES(shared->spare.offered, holds);
}

static void make_enclave(struct shared_memory *shared, uint32_t *pages)
{
    SCRAMBLE(shared);
    SCRAMBLE(pages);
    shared->pages = pages;
    shared->spare.busy = any_bool();
    shared->spare.offered = any_bool();
    shared->quota = (uint32_t)any_below(MOST_QUOTA + 1);
    shared->added = (uint32_t)any_below(MOST_QUOTA + 1);
    shared->committed = (uint32_t)any_below(MOST_QUOTA + 1);
    for (unsigned i = 0; i < RM_MAX_REGIONS; i++) {
        shared->regions[i].first = (uint32_t)any_below(MOST_QUOTA + 1);
        shared->regions[i].count = (uint32_t)any_below(MOST_QUOTA + 1);
    }
    ASSUME(counts_are_sound(shared));
}

/* One range, whose pages stand for those of several. prove_ranges shows that they can. */
static void make_ram(void)
{
    ram_pages = any_below(MOST_RAM_PAGES + 1);
    ram.ranges[0] = (struct ram_range){any_below(1ULL << 48) & ~(RM_PAGE_SIZE - 1), ram_pages};
    ram.count = 1;
    ram.taken = any_bytes((ram_pages + 7) / 8);
}

static void start_anywhere(void)
{
    make_ram();
    make_enclave(&own, own_pages);
    is_held_by_another = any_bool();
    some_page = nondet_u32();
    some_position = (uint32_t)any_below(MOST_QUOTA);
    some_region = (unsigned)any_below(RM_MAX_REGIONS);
    ASSUME(has_one_owner_if_taken());
    /* The invariant holds of the pages that a drop would take, too. */
    ASSUME(IMPLIES(own.added, own_pages[own.added - 1] < ram_pages));
    ASSUME(IMPLIES(own.spare.count, own.spare.pages[own.spare.count - 1] < ram_pages));
    ASSUME(regions_are_sound(&own) && offer_is_sound(&own));
}

static int64_t change_pages(uint64_t address)
{
    const uint64_t detail[2] = {nondet_u64(), nondet_u64()};

    switch (nondet_int()) {
    case 0:
        return shared_add_page(&ram, &own, address);
    case 1:
        return shared_drop_page(&ram, &own);
    case 2:
        return shared_add_spare(&ram, &own, address);
    case 3:
        return shared_drop_spare(&ram, &own);
    case 4:
        return shared_offer_spare(&own, detail);
    default:
        return shared_commit(&own, nondet_u64(), detail);
    }
}

static void check_invariant(void)
{
    PROVE(counts_are_sound(&own), "the quota holds");
    PROVE(has_one_owner_if_taken(), "a page has one owner if it is taken, or else none");
    PROVE(regions_are_sound(&own), "regions divide the committed pages, under different tags");
    PROVE(offer_is_sound(&own), "offered pages can replace the rings whole");
}

void prove_linux_calls(void)
{
    start_anywhere();
    uint32_t committed = own.committed, entry = own_pages[some_position];
    unsigned region_count = own.region_count;
    bool was_held = holders_of_page().one;
    struct region region = own.regions[some_region];
    uint64_t address = nondet_u64();
    int64_t result = change_pages(address);
    bool is_held = holders_of_page().one;
    struct region after = own.regions[some_region];

    check_invariant();
    PROVE(own.committed >= committed &&
              IMPLIES(some_position < committed, own_pages[some_position] == entry),
          "Linux changes no committed page");
    PROVE(own.region_count >= region_count &&
              IMPLIES(some_region < region_count, after.tag == region.tag &&
                                                      after.first == region.first &&
                                                      after.count == region.count),
          "Linux changes no region");
    PROVE(
        IMPLIES(is_held && !was_held, result == 0 && address >= ram.ranges[0].base &&
                                          address - ram.ranges[0].base == some_page * RM_PAGE_SIZE),
        "a page is gained only by its own address in normal RAM");
    POSSIBLE(own.added == MOST_QUOTA && is_held && !was_held, "the quota fills");
    POSSIBLE(was_held && !is_held, "a page is dropped");
    POSSIBLE(own.region_count > region_count && own.spare.offered, "a region is committed");
}

void prove_take_spare(void)
{
    start_anywhere();
    unsigned index = index_of_rings(&own);
    uint32_t entry = own_pages[some_position];

    ASSUME(index < RM_MAX_REGIONS);
    /* A copy, as a pointer to an unknown place in `own` would cost CBMC far more. */
    struct region rings = own.regions[index];
    bool is_taken = false;

    /* Case by case, for the same reason. */
    for (uint32_t first = 0; first < MOST_QUOTA; first++) {
        if (own.regions[index].first == first) {
            rings.first = first;
            is_taken = shared_take_spare(&own, &rings);
        }
    }
    own.regions[index] = rings;
    check_invariant();
    PROVE(own_pages[some_position] == entry ||
              (is_taken && rings.mapped == 0 && some_position - rings.first < rings.count),
          "only the rings' pages are replaced, and then they count as unmapped");
    POSSIBLE(own_pages[some_position] != entry, "the rings are replaced");
}

void prove_ranges(void)
{
    uint64_t address = nondet_u64(), page = 0, total = 0;
    bool is_inside = false;

    ram.count = 1 + any_below(MOST_RANGES);
    for (unsigned i = 0; i < MOST_RANGES; i++) {
        struct ram_range range = {any_below(1ULL << 28) * RM_PAGE_SIZE, any_below(1ULL << 28)};

        ram.ranges[i] = range;
        if (i < ram.count) {
            total += range.pages;
            is_inside |= address >= range.base && address < range.base + range.pages * RM_PAGE_SIZE;
        }
    }
    bool is_found = find_page(&ram, address, &page);

    PROVE(is_found == (is_inside && address % RM_PAGE_SIZE == 0),
          "only the pages of the ranges have numbers");
    PROVE(IMPLIES(is_found, page < total && address_of_page(&ram, page) == address),
          "a number leads back to its own page");
    POSSIBLE(is_found && page >= ram.ranges[0].pages, "a page lies in a later range");
}
