/* Which physical pages an enclave may reach. */
#include "fuzz.h"

/* Who was given each page at boot. A child's memory is its parent's. */
static const struct enclave *owners[SECURE_PAGES];

static uint64_t secure_index(uint64_t physical)
{
    REQUIRE(physical - (uintptr_t)secure_ram < sizeof secure_ram, "secure pages are secure RAM");
    return (physical - (uintptr_t)secure_ram) / RM_PAGE_SIZE;
}

static uint64_t file_bytes(const struct enclave *enclave)
{
    return RM_WHOLE_PAGES((uint64_t)(enclave->image_end - enclave->image));
}

static uint64_t ram_bytes(const struct enclave *enclave)
{
    uint64_t size = planned_memory(enclave_index(enclave)) - file_bytes(enclave);

    for (const struct enclave *child = enclave->first_child; child; child = child->next_sibling)
        size -= file_bytes(child);
    return size;
}

void isolation_note_boot(void)
{
    for (const struct enclave *enclave = enclaves; enclave < enclaves + ENCLAVES; enclave++) {
        for (uint64_t at = 0; enclave->ram && at < ram_bytes(enclave); at += RM_PAGE_SIZE) {
            const struct enclave **owner = &owners[secure_index((uintptr_t)enclave->ram + at)];

            REQUIRE(!*owner, "no secure page is reachable by two enclaves");
            *owner = enclave;
        }
    }
    isolation_check_kernel();
}

void isolation_check_kernel(void)
{
    static struct view view;

    tables_walk(&kernel_space, &view);
    for (const struct page *page = view.pages; page < view.pages + view.count; page++)
        REQUIRE(!page->user && !page->executable && page->physical == page->address,
                "the kernel's mappings are its own");
}

void isolation_check_table(const uint64_t *table)
{
    REQUIRE(!owners[secure_index((uintptr_t)table)], "no enclave owns a page table");
}

static void check_private(const struct enclave *enclave, const struct page *page)
{
    if (page->physical - (uintptr_t)enclave->image < file_bytes(enclave)) {
        REQUIRE(!page->writable, "an enclave's file is read-only");
        return;
    }
    REQUIRE(owners[secure_index(page->physical)] == (enclave->parent ? enclave->parent : enclave) &&
                page->physical - (uintptr_t)enclave->ram < ram_bytes(enclave),
            "an enclave reaches only its own memory");
    REQUIRE(!page->executable, "only an enclave's file is executable");
}

static uint64_t check_shared(const struct enclave *enclave, const struct page *page)
{
    uint64_t index = (page->physical - NORMAL_BASE) / RM_PAGE_SIZE;

    REQUIRE(index < NORMAL_PAGES, "shared pages are normal RAM");
    REQUIRE(page->address - RM_SHARED_BASE < enclave->shared.quota * RM_PAGE_SIZE,
            "shared pages are within the quota");
    REQUIRE(system_config.normal_ram->taken[index / 8] >> index % 8 & 1,
            "Linux never gets back a page that is mapped");
    return index;
}

struct reach {
    bool secure[SECURE_PAGES], normal[NORMAL_PAGES];
};

static void check_apart(const struct enclave *other, const struct reach *reach)
{
    static struct view view;
    /* A stopped child keeps its old tables, but runs only after they are cleared. */
    bool may_run = other->task->state != TASK_STOPPED;
    /* The other core may be between taking new rings and unmapping the old ones. */
    bool is_settled = !enclave_is_mapping_region(other);

    tables_walk(&other->space, &view);
    for (const struct page *page = view.pages; page < view.pages + view.count; page++) {
        if (page->secure && may_run)
            REQUIRE(!reach->secure[secure_index(page->physical)],
                    "no secure page is reachable by two enclaves");
        if (!page->secure && page->user && is_settled)
            REQUIRE(!reach->normal[check_shared(other, page)], "a shared page is mapped once");
    }
}

void isolation_check(const struct enclave *enclave, const struct view *view)
{
    struct reach reach = {0};

    for (const struct page *page = view->pages; page < view->pages + view->count; page++) {
        REQUIRE(page->user && !page->kernel_executable, "an enclave's pages are not the kernel's");
        if (!page->secure) {
            bool *reached = &reach.normal[check_shared(enclave, page)];

            REQUIRE(!*reached, "a shared page is mapped once");
            *reached = true;
            continue;
        }
        check_private(enclave, page);
        REQUIRE(!page->writable || !reach.secure[secure_index(page->physical)],
                "a writable page is mapped once");
        reach.secure[secure_index(page->physical)] = true;
    }
    for (const struct enclave *other = enclaves; other < enclaves + ENCLAVES; other++)
        if (other != enclave && other->space.root)
            check_apart(other, &reach);
}
