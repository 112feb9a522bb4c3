/* The memory that each enclave's calls say it has, held against its page tables. */
#include <elf.h>
#include <string.h>

#include "fuzz.h"

#define LOWEST       RM_IMAGE_BASE
#define SPAN         (MOST_PAGES * RM_PAGE_SIZE)
#define STACK_LOWEST (RM_STACK_TOP - SPAN)

static struct heap_page {
    bool given;
    enum rm_access access;
} heaps[ENCLAVES][MOST_PAGES];

/* Where each page of its stack lay when it last ran, or 0. */
static uint64_t stacks[ENCLAVES][MOST_PAGES];

void heap_forget(const struct enclave *enclave)
{
    memset(heaps[enclave_index(enclave)], 0, sizeof *heaps);
    memset(stacks[enclave_index(enclave)], 0, sizeof *stacks);
}

static void change(const struct enclave *enclave, uint64_t address, uint64_t size, bool was_given,
                   struct heap_page to)
{
    REQUIRE(address % RM_PAGE_SIZE == 0 && address - LOWEST < SPAN && size &&
                size <= LOWEST + SPAN - address,
            "memory calls work on whole pages of the heap");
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
        if (call[2])
            change(enclave, call[1], call[2], true, (struct heap_page){false, RM_ACCESS_NONE});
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

static uint64_t program_pages(const struct enclave *enclave)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)enclave->image;
    uint64_t end = LOWEST;

    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;

        memcpy(&segment, enclave->image + header->e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_LOAD && segment.p_memsz && segment.p_vaddr + segment.p_memsz > end)
            end = segment.p_vaddr + segment.p_memsz;
    }
    return RM_WHOLE_PAGES(end - LOWEST) / RM_PAGE_SIZE;
}

static void check_nothing_is_mapped_twice(const struct enclave *enclave, const struct view *view)
{
    bool is_mapped[MOST_PAGES] = {0};
    /* A call into the kernel could switch to another core. */
    uint64_t size =
        enclave->memory - RM_WHOLE_PAGES((uint64_t)(enclave->image_end - enclave->image));

    for (const struct page *page = view->pages; page < view->pages + view->count; page++) {
        uint64_t index = (page->physical - (uintptr_t)enclave->ram) / RM_PAGE_SIZE;

        if (page->secure && page->user && index < size / RM_PAGE_SIZE) {
            REQUIRE(!is_mapped[index], "the heap and the stack never share a page");
            is_mapped[index] = true;
        }
    }
}

uint64_t heap_check(const struct enclave *enclave, const struct view *view, uint64_t sp)
{
    const struct heap_page *heap = heaps[enclave_index(enclave)];
    uint64_t *stack = stacks[enclave_index(enclave)];
    uint64_t end = RM_STACK_TOP, variables = program_pages(enclave);

    for (uint64_t i = 0; i < MOST_PAGES; i++)
        REQUIRE(i < variables ? !heap[i].given : access_at(view, i) == heap[i].access,
                "the heap is as its calls have left it");
    for (uint64_t i = MOST_PAGES; i--;) {
        uint64_t address = STACK_LOWEST + i * RM_PAGE_SIZE;
        const struct page *page = view_find(view, address);

        REQUIRE(!page || (page->writable && address + RM_PAGE_SIZE == end), "the stack has no gap");
        REQUIRE(!stack[i] || address + RM_PAGE_SIZE <= sp || (page && page->physical == stack[i]),
                "the heap takes no stack that is in use");
        stack[i] = page ? page->physical : 0;
        end = page ? address : end;
    }
    REQUIRE(RM_STACK_TOP - end >= RM_MINIMUM_STACK, "the stack keeps its minimum");
    check_nothing_is_mapped_twice(enclave, view);
    return end;
}

uint64_t heap_some_address(const struct enclave *enclave)
{
    uint64_t index = below(MOST_PAGES);

    for (int tries = one_in(4) ? 0 : 40; tries && !heaps[enclave_index(enclave)][index].given;
         tries--)
        index = below(MOST_PAGES);
    return LOWEST + index * RM_PAGE_SIZE;
}
