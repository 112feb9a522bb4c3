/*
 * Private memory. The heap is taken from the far end of the stack, so both come out of the one
 * quota, and each page keeps its address. The heap's last page is never mapped, and so guards it
 * against the stack. The page tables are the only record of which pages are in use.
 */
#include <string.h>

#include <ringmaster/abi/errors.h>

#include "kernel/kernel.h"

static uint64_t address_of(const struct enclave *enclave, uint64_t page)
{
    return RM_STACK_TOP - (enclave->heap_and_stack_pages - page) * RM_PAGE_SIZE;
}

static bool page_is(struct enclave *enclave, uint64_t page, enum mapping kind)
{
    return mmu_is(&enclave->space, address_of(enclave, page), kind);
}

static void set_pages(struct enclave *enclave, uint64_t first, uint64_t count, enum mapping kind)
{
    mmu_map(&enclave->space, address_of(enclave, first),
            (uintptr_t)enclave->heap + first * RM_PAGE_SIZE, count * RM_PAGE_SIZE, kind);
}

static bool stack_can_spare(const struct enclave *enclave, uint64_t heap_pages)
{
    uint64_t bottom = address_of(enclave, heap_pages);

    return bottom + RM_MINIMUM_STACK <= RM_STACK_TOP &&
           bottom + RM_PAGE_SIZE <= enclave->context.sp;
}

/* The first gap that is large enough, or else more of the stack. Returns its first page. */
static int64_t take_pages(struct enclave *enclave, uint64_t size, enum mapping kind)
{
    uint64_t count = RM_WHOLE_PAGES(size) / RM_PAGE_SIZE;
    uint64_t page = 0, gap = 0;

    if (size > enclave->memory)
        return -RM_ENOMEM;
    for (; page < enclave->heap_pages && gap < count; page++)
        gap = page_is(enclave, page, MAP_NOTHING) ? gap + 1 : 0;

    uint64_t first = page - gap;
    uint64_t guard = first + count;

    if (guard >= enclave->heap_pages) {
        if (!stack_can_spare(enclave, guard + 1))
            return -RM_ENOMEM;
        set_pages(enclave, guard, 1, MAP_NOTHING);
        enclave->heap_pages = guard + 1;
    }
    set_pages(enclave, first, count, kind);
    mmu_flush(&enclave->space);
    return (int64_t)first;
}

static void free_pages(struct enclave *enclave, uint64_t first, uint64_t count)
{
    set_pages(enclave, first, count, MAP_NOTHING);
    while (enclave->heap_pages == 1 ||
           (enclave->heap_pages && page_is(enclave, enclave->heap_pages - 2, MAP_NOTHING)))
        set_pages(enclave, --enclave->heap_pages, 1, MAP_USER_WRITE);
    mmu_flush(&enclave->space);
}

/* Returns the first page of the range in x0 and x1, if memory_map has given out all of it. */
static int64_t given_range(struct enclave *enclave, uint64_t *count)
{
    uint64_t offset = enclave->context.x[0] - address_of(enclave, 0);
    uint64_t size = enclave->context.x[1];
    uint64_t limit = enclave->heap_pages * RM_PAGE_SIZE;
    uint64_t first = offset / RM_PAGE_SIZE;

    if (offset % RM_PAGE_SIZE || offset >= limit || size == 0 || size > limit - offset)
        return -RM_EINVAL;
    *count = RM_WHOLE_PAGES(size) / RM_PAGE_SIZE;
    for (uint64_t page = first; page < first + *count; page++)
        if (page_is(enclave, page, MAP_NOTHING) || page_is(enclave, page, MAP_DONATED))
            return -RM_EINVAL;
    return (int64_t)first;
}

int64_t memory_map(void *subject)
{
    struct enclave *enclave = subject;
    uint64_t size = enclave->context.x[0];
    int64_t first = size ? take_pages(enclave, size, MAP_USER_WRITE) : -RM_EINVAL;

    if (first < 0)
        return first;
    memset(enclave->heap + (uint64_t)first * RM_PAGE_SIZE, 0, RM_WHOLE_PAGES(size));
    enclave->context.x[1] = address_of(enclave, (uint64_t)first);
    return 0;
}

int64_t memory_unmap(void *subject)
{
    uint64_t count;
    int64_t first = given_range(subject, &count);

    if (first < 0)
        return first;
    free_pages(subject, (uint64_t)first, count);
    return 0;
}

int64_t memory_protect(void *subject)
{
    static const enum mapping kinds[] = {
        [RM_ACCESS_NONE] = MAP_NO_ACCESS,
        [RM_ACCESS_READ] = MAP_USER_READ,
        [RM_ACCESS_WRITE] = MAP_USER_WRITE,
    };
    struct enclave *enclave = subject;
    uint64_t access = enclave->context.x[2];
    uint64_t count;
    int64_t first = access <= RM_ACCESS_WRITE ? given_range(enclave, &count) : -RM_EINVAL;

    if (first < 0)
        return first;
    set_pages(enclave, (uint64_t)first, count, kinds[access]);
    mmu_flush(&enclave->space);
    return 0;
}

uint8_t *memory_donate(struct enclave *enclave, uint64_t size)
{
    int64_t first = take_pages(enclave, size, MAP_DONATED);

    return first < 0 ? NULL : enclave->heap + (uint64_t)first * RM_PAGE_SIZE;
}

void memory_take_back(struct enclave *enclave, uint8_t *pages, uint64_t size)
{
    memset(pages, 0, size);
    free_pages(enclave, (uint64_t)(pages - enclave->heap) / RM_PAGE_SIZE, size / RM_PAGE_SIZE);
}
