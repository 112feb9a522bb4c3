/* The MMU's reading of the page tables, from Arm's format and not from mmu.c's names for it. */
#include <string.h>

#include "fuzz.h"

#define ENTRIES        512
#define KERNEL_ENTRIES (RM_IMAGE_BASE >> 30)
#define OUTPUT(entry)  ((entry)&0x0000fffffffff000UL)
#define BIT(entry, n)  (((entry) >> (n)&1) != 0)

/* What each address space may have left in a TLB. */
static struct view cached[ENCLAVES + 1];

/* Most of a campaign is spent here, on tables that isolation_check_table has vouched for. */
__attribute__((no_sanitize("address", "undefined"))) static uint64_t
next_valid(const uint64_t *table, uint64_t index)
{
    while (index < ENTRIES && !BIT(table[index], 0))
        index++;
    return index;
}

static const uint64_t *table_at(uint64_t entry)
{
    const uint64_t *table = (const uint64_t *)OUTPUT(entry);

    REQUIRE(BIT(entry, 1), "there are no block mappings");
    isolation_check_table(table);
    return table;
}

static void add_page(struct view *view, uint64_t address, uint64_t entry)
{
    struct page page = {
        .address = address,
        .physical = OUTPUT(entry),
        .entry = entry,
        .secure = !BIT(entry, 5),
        .user = BIT(entry, 6),
        .writable = !BIT(entry, 7),
        .kernel_executable = !BIT(entry, 53),
        .executable = !BIT(entry, 54),
    };

    REQUIRE(!(page.executable || page.kernel_executable) || (!page.writable && page.secure),
            "nothing is both writable and executable");
    REQUIRE(address < RM_IMAGE_BASE || BIT(entry, 11), "no enclave's page is global");
    REQUIRE(view->count < COUNT(view->pages), "an address space is no larger than memory");
    view->pages[view->count++] = page;
}

void tables_walk(const struct address_space *space, struct view *view)
{
    const uint64_t *root = space->root;
    uint64_t first = space == &kernel_space ? 0 : KERNEL_ENTRIES;

    REQUIRE(memcmp(root, kernel_space.root, KERNEL_ENTRIES * sizeof *root) == 0,
            "all share the kernel's mappings");
    view->count = 0;
    for (uint64_t i = next_valid(root, first); i < ENTRIES; i = next_valid(root, i + 1)) {
        const uint64_t *middle = table_at(root[i]);

        for (uint64_t j = next_valid(middle, 0); j < ENTRIES; j = next_valid(middle, j + 1)) {
            const uint64_t *leaf = table_at(middle[j]);

            for (uint64_t k = next_valid(leaf, 0); k < ENTRIES; k = next_valid(leaf, k + 1))
                add_page(view, i << 30 | j << 21 | k << 12, leaf[k]);
        }
    }
}

const struct page *view_find(const struct view *view, uint64_t address)
{
    size_t low = 0, high = view->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (address - view->pages[middle].address < RM_PAGE_SIZE)
            return &view->pages[middle];
        if (address < view->pages[middle].address)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

void tables_use(const struct address_space *space, struct view *view)
{
    struct view *tlb = &cached[space->id];

    tables_walk(space, view);
    for (size_t i = 0; i < tlb->count; i++) {
        const struct page *page = view_find(view, tlb->pages[i].address);

        REQUIRE(page && page->entry == tlb->pages[i].entry, "a changed mapping is flushed");
    }
    tlb->count = view->count;
    memcpy(tlb->pages, view->pages, view->count * sizeof *view->pages);
}

void fake_forget_translations(uint16_t id)
{
    cached[id].count = 0;
}
