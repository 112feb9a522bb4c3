/*
 * Private memory. What the program leaves of `memory` is the stack's reservation, and the heap. A
 * heap page always has the same address, and its entry in the page tables is its only record.
 *
 * Unless the description gives `stack`, each free page of the heap is lent to the stack's far end.
 * Its entry then holds its address there. The heap takes it back while it lies below the stack
 * pointer, so either can have all that the other isn't using. A coroutine hides that pointer. So
 * the reservation's last page starts out painted: no probed frame can pass it and leave it so.
 */
#include "kernel/kernel.h"

/* Of the default reservation, which is an eighth of what there is. */
#define MOST_RESERVED_PAGES 8

/* The compiler's stack probes touch memory no further than this from the stack pointer. */
#define PROBE_REACH 1024

#define PAINT 0xa5a5a5a5a5a5a5a5UL

struct pages {
    uint64_t first, count;
};

static uint64_t address_of(const struct enclave *enclave, uint64_t page)
{
    return RM_IMAGE_BASE + enclave->memory - (enclave->heap_pages - page) * RM_PAGE_SIZE;
}

static uint8_t *contents_of(const struct enclave *enclave, uint64_t page)
{
    return enclave->heap + page * RM_PAGE_SIZE;
}

static bool page_is(const struct enclave *enclave, uint64_t page, enum mapping kind)
{
    return mmu_is(&enclave->space, address_of(enclave, page), kind);
}

static void set_pages(struct enclave *enclave, struct pages run, enum mapping kind)
{
    enclave->work.has_remapped = true;
    mmu_map(&enclave->space, address_of(enclave, run.first),
            (uintptr_t)contents_of(enclave, run.first), run.count * RM_PAGE_SIZE, kind);
}

static void lend(struct enclave *enclave, uint64_t page, uint64_t address)
{
    struct address_space *space = &enclave->space;

    mmu_map(space, address_of(enclave, page), address, RM_PAGE_SIZE, MAP_LENT);
    mmu_map(space, address, (uintptr_t)contents_of(enclave, page), RM_PAGE_SIZE, MAP_USER_WRITE);
}

/* The stack's last page takes its place there. */
static void recall(struct enclave *enclave, uint64_t page)
{
    struct address_space *space = &enclave->space;
    uint64_t address = mmu_target(space, address_of(enclave, page));
    uint64_t last =
        (mmu_target(space, enclave->stack_end) - (uintptr_t)enclave->heap) / RM_PAGE_SIZE;

    enclave->work.has_remapped = true;
    mmu_map(space, enclave->stack_end, 0, RM_PAGE_SIZE, MAP_NOTHING);
    enclave->stack_end += RM_PAGE_SIZE;
    if (last != page) {
        /* A valid entry can't be changed into another. */
        mmu_map(space, address, 0, RM_PAGE_SIZE, MAP_NOTHING);
        mmu_flush(space);
        lend(enclave, last, address);
    }
}

/* The stack uses nothing below this. It is 0 if that is unknown. */
static uint64_t stack_in_use(const struct enclave *enclave)
{
    const uint64_t *last_page = (const uint64_t *)contents_of(enclave, enclave->heap_pages);
    const struct threads *threads = enclave->threads;
    uint64_t sp = running_task(enclave) ? threads->states[threads->queue.count].saved.context.sp
                                        : enclave->context.sp;

    if (sp >= RM_STACK_FLOOR)
        return sp;
    for (size_t i = 0; i < RM_PAGE_SIZE / sizeof *last_page; i++)
        if (last_page[i] != PAINT)
            return 0;
    return RM_STACK_TOP - enclave->reserved_stack + RM_PAGE_SIZE;
}

/* The lowest go last, as they will be wanted first. The caller flushes. */
static void release(struct enclave *enclave, struct pages run)
{
    /* Only if they can be taken back. */
    bool is_lent = !enclave->fixed_stack && stack_in_use(enclave);

    set_pages(enclave, run, MAP_NOTHING);
    while (is_lent && run.count--) {
        enclave->stack_end -= RM_PAGE_SIZE;
        lend(enclave, run.first + run.count, enclave->stack_end);
    }
}

void memory_init(struct enclave *enclave, uint8_t *start, uint64_t size, uint64_t program_end)
{
    uint64_t pages = size / RM_PAGE_SIZE, reserved = enclave->fixed_stack / RM_PAGE_SIZE;
    /* A page stays empty behind the program's variables. */
    uint64_t room = (RM_IMAGE_BASE + enclave->memory - program_end) / RM_PAGE_SIZE;

    /* A parent's heap is promised to its children. */
    if (!reserved && !enclave->first_child)
        reserved = earlier(pages / 8, MOST_RESERVED_PAGES);
    if (reserved < RM_MINIMUM_STACK / RM_PAGE_SIZE)
        reserved = RM_MINIMUM_STACK / RM_PAGE_SIZE;
    enclave->heap = start;
    enclave->heap_pages = earlier(pages - earlier(reserved, pages), room ? room - 1 : 0);
    enclave->reserved_stack = size - enclave->heap_pages * RM_PAGE_SIZE;
    enclave->stack_end = RM_STACK_TOP - enclave->reserved_stack;
    mmu_map(&enclave->space, enclave->stack_end,
            (uintptr_t)contents_of(enclave, enclave->heap_pages), enclave->reserved_stack,
            MAP_USER_WRITE);
    memset(contents_of(enclave, enclave->heap_pages), (uint8_t)PAINT, RM_PAGE_SIZE);
    release(enclave, (struct pages){0, enclave->heap_pages});
}

static bool is_free(const struct enclave *enclave, uint64_t page, uint64_t stack)
{
    if (!page_is(enclave, page, MAP_LENT))
        return page_is(enclave, page, MAP_NOTHING);
    uint64_t address = mmu_target(&enclave->space, address_of(enclave, page));

    return address + 2 * RM_PAGE_SIZE <= stack;
}

static bool is_in(struct pages run, uint64_t page)
{
    return page - run.first < run.count;
}

/* The first run from `page` on whose pages are free or `own`. Its count is 0 if there is none. */
static struct pages find_run(const struct enclave *enclave, uint64_t page, uint64_t count,
                             struct pages own)
{
    uint64_t found = 0, stack = stack_in_use(enclave);

    for (; page < enclave->heap_pages && found < count; page++)
        found = is_in(own, page) || is_free(enclave, page, stack) ? found + 1 : 0;
    return (struct pages){page - found, found == count ? count : 0};
}

/* They may overlap `own`, which is left for the caller to move and release. */
static struct pages take_pages(struct enclave *enclave, uint64_t size, struct pages own,
                               enum mapping kind)
{
    uint64_t count = RM_WHOLE_PAGES(earlier(size, enclave->memory)) / RM_PAGE_SIZE;
    struct pages run = find_run(enclave, own.first, count, own);

    if (own.count && (!run.count || run.first != own.first))
        run = find_run(enclave, 0, count, own);
    for (uint64_t page = run.first; is_in(run, page); page++)
        if (page_is(enclave, page, MAP_LENT))
            recall(enclave, page);
    set_pages(enclave, run, kind);
    mmu_flush(&enclave->space);
    return run;
}

/* Its count is 0 unless memory_map has given out all of that range. */
static struct pages given_pages(const struct enclave *enclave, uint64_t address, uint64_t size)
{
    uint64_t offset = address - address_of(enclave, 0);
    uint64_t limit = enclave->heap_pages * RM_PAGE_SIZE;
    struct pages run = {offset / RM_PAGE_SIZE, RM_WHOLE_PAGES(size) / RM_PAGE_SIZE};

    if (offset % RM_PAGE_SIZE || offset >= limit || size > limit - offset)
        return (struct pages){0};
    for (uint64_t page = run.first; is_in(run, page); page++)
        if (page_is(enclave, page, MAP_NOTHING) || page_is(enclave, page, MAP_LENT) ||
            page_is(enclave, page, MAP_DONATED))
            return (struct pages){0};
    return run;
}

int64_t memory_map(void *subject)
{
    struct enclave *enclave = subject;
    uint64_t *x = enclave->context.x;
    struct pages old = given_pages(enclave, x[1], x[2]);
    uint64_t kept = old.count * RM_PAGE_SIZE;

    if (x[0] <= kept || (x[2] && !kept))
        return -RM_EINVAL;
    struct pages new = take_pages(enclave, x[0], old, MAP_USER_WRITE);

    if (!new.count)
        return -RM_ENOMEM;
    if (new.first != old.first)
        memmove(contents_of(enclave, new.first), contents_of(enclave, old.first), kept);
    memset(contents_of(enclave, new.first) + kept, 0, new.count *RM_PAGE_SIZE - kept);
    for (uint64_t page = old.first + old.count; page-- > old.first;)
        if (!is_in(new, page))
            release(enclave, (struct pages){page, 1});
    if (kept)
        mmu_flush(&enclave->space);
    x[1] = address_of(enclave, new.first);
    return 0;
}

int64_t memory_unmap(void *subject)
{
    struct enclave *enclave = subject;
    struct pages run = given_pages(enclave, enclave->context.x[0], enclave->context.x[1]);

    if (!run.count)
        return -RM_EINVAL;
    release(enclave, run);
    mmu_flush(&enclave->space);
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
    struct pages run = given_pages(enclave, enclave->context.x[0], enclave->context.x[1]);

    if (!run.count || access > RM_ACCESS_WRITE)
        return -RM_EINVAL;
    set_pages(enclave, run, kinds[access]);
    mmu_flush(&enclave->space);
    return 0;
}

uint8_t *memory_donate(struct enclave *enclave, uint64_t size)
{
    struct pages run = take_pages(enclave, size, (struct pages){0}, MAP_DONATED);

    return run.count ? contents_of(enclave, run.first) : NULL;
}

void memory_take_back(struct enclave *enclave, uint8_t *pages, uint64_t size)
{
    uint64_t first = (uint64_t)(pages - enclave->heap) / RM_PAGE_SIZE;

    memset(pages, 0, size);
    release(enclave, (struct pages){first, size / RM_PAGE_SIZE});
    mmu_flush(&enclave->space);
}

uint64_t *memory_word(const struct enclave *enclave, uint64_t address)
{
    uint64_t base = address < RM_STACK_FLOOR ? RM_IMAGE_BASE : RM_STACK_TOP - enclave->memory;
    uint64_t checked = base + index_nospec(address - base, enclave->memory);

    if (address - base >= enclave->memory || address % sizeof(uint64_t) ||
        !mmu_is(&enclave->space, checked, MAP_USER_WRITE))
        return NULL;
    return (uint64_t *)(mmu_target(&enclave->space, checked) + checked % RM_PAGE_SIZE);
}

bool memory_is_stack_overflow(const struct enclave *enclave, uint64_t address)
{
    uint64_t sp = enclave->context.sp;
    uint64_t page = (address - address_of(enclave, 0)) / RM_PAGE_SIZE;

    if (address + PROBE_REACH < sp)
        return false;
    if (address >= RM_STACK_FLOOR)
        return address < enclave->stack_end && sp >= RM_STACK_FLOOR;
    /* A task's stack is in the heap, above a guard page. */
    return page < enclave->heap_pages && page_is(enclave, page, MAP_NO_ACCESS) &&
           (address <= sp + PROBE_REACH || address / RM_PAGE_SIZE == sp / RM_PAGE_SIZE);
}
