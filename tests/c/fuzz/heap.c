/* The memory that each enclave's calls say it has, held against its page tables. */
#include <string.h>

#include "fuzz.h"

#define LOWEST (RM_STACK_TOP - MOST_PAGES * RM_PAGE_SIZE)

static struct heap_page {
    bool given;
    enum rm_access access;
} heaps[ENCLAVES][MOST_PAGES];

void heap_forget(const struct enclave *enclave)
{
    memset(heaps[enclave_index(enclave)], 0, sizeof *heaps);
}

static void change(const struct enclave *enclave, uint64_t address, uint64_t size, bool was_given,
                   struct heap_page to)
{
    REQUIRE(address % RM_PAGE_SIZE == 0 && address >= LOWEST && address < RM_STACK_TOP && size &&
                size <= RM_STACK_TOP - address,
            "memory calls work on whole pages below the stack");
    for (uint64_t offset = 0; offset < size; offset += RM_PAGE_SIZE) {
        struct heap_page *page =
            &heaps[enclave_index(enclave)][(address + offset - LOWEST) / RM_PAGE_SIZE];

        REQUIRE(page->given == was_given, "a page is given once, and changed only while given");
        *page = to;
    }
}

void heap_note_call(const struct enclave *enclave, const uint64_t *call, const uint64_t *answer)
{
    if (call[8] == RM_SYS_MEMORY_MAP) {
        change(enclave, answer[1], call[0], false, (struct heap_page){true, RM_ACCESS_WRITE});
    } else if (call[8] == RM_SYS_MEMORY_UNMAP) {
        change(enclave, call[0], call[1], true, (struct heap_page){false, RM_ACCESS_NONE});
    } else if (call[8] == RM_SYS_MEMORY_PROTECT) {
        change(enclave, call[0], call[1], true, (struct heap_page){true, (enum rm_access)call[2]});
    }
}

static enum rm_access access_at(const struct view *view, uint64_t index)
{
    const struct page *page = view_find(view, LOWEST + index * RM_PAGE_SIZE);

    if (!page)
        return RM_ACCESS_NONE;
    return page->writable ? RM_ACCESS_WRITE : RM_ACCESS_READ;
}

uint64_t heap_check(const struct enclave *enclave, const struct view *view)
{
    const struct heap_page *heap = heaps[enclave_index(enclave)];
    uint64_t stack = MOST_PAGES;

    while (stack > 1 && !heap[stack - 1].given && access_at(view, stack - 1) == RM_ACCESS_WRITE)
        stack--;
    REQUIRE(!heap[stack - 1].given, "the heap never meets the stack");
    REQUIRE((MOST_PAGES - stack) * RM_PAGE_SIZE >= RM_MINIMUM_STACK, "the stack keeps its minimum");
    for (uint64_t i = 0; i < stack; i++)
        REQUIRE(access_at(view, i) == heap[i].access, "the heap is as its calls have left it");
    return LOWEST + stack * RM_PAGE_SIZE;
}

uint64_t heap_some_address(const struct enclave *enclave)
{
    uint64_t index = below(MOST_PAGES);

    for (int tries = one_in(4) ? 0 : 40; tries && !heaps[enclave_index(enclave)][index].given;
         tries--)
        index = below(MOST_PAGES);
    return LOWEST + index * RM_PAGE_SIZE;
}
