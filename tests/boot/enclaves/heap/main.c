/* Takes all the private memory that it can, gives it back, and uses it as stack. */
#include "../common.h"

#define MOST_PAGES 256
#define DEEP       (160UL * 1024)

static char *pages[MOST_PAGES];
static size_t unclean;

static int map_and_soil(size_t size, char **memory)
{
    int status = rm_memory_map(size, (void **)memory);

    for (size_t i = 0; status == 0 && i < size; i++) {
        unclean += (*memory)[i] != 0;
        (*memory)[i] = 1;
    }
    return status;
}

__attribute__((noinline)) static int map_from_deep_in_the_stack(size_t size)
{
    volatile char frame[DEEP];
    void *memory;

    for (size_t i = 0; i < DEEP; i += 64)
        frame[i] = 1;
    return rm_memory_map(size, &memory) * frame[0];
}

static void misuse(void)
{
    char *page, on_the_stack;
    void *none;

    map_and_soil(RM_PAGE_SIZE, &page);
    int unaligned = rm_memory_unmap(page + 1, 1);
    int too_long = rm_memory_unmap(page, 2 * RM_PAGE_SIZE);
    int access = rm_memory_protect(page, 1, RM_ACCESS_WRITE + 1);
    int stack = rm_memory_unmap((void *)((uintptr_t)&on_the_stack & -RM_PAGE_SIZE), 1);
    int code = rm_memory_protect((void *)RM_IMAGE_BASE, 1, RM_ACCESS_WRITE);

    rm_memory_protect(page, 1, RM_ACCESS_NONE);
    rm_memory_protect(page, 1, RM_ACCESS_WRITE);
    say("protected: kept=%d\n", page[0]++);
    rm_memory_unmap(page, 1);
    say("misuse: unaligned=%d too_long=%d access=%d stack=%d code=%d twice=%d empty=%d\n",
        unaligned, too_long, access, stack, code, rm_memory_unmap(page, 1),
        rm_memory_map(0, &none));
}

int main(void)
{
    size_t count = 0;
    char *again;
    int full = 0;

    while (count < MOST_PAGES && (full = map_and_soil(RM_PAGE_SIZE, &pages[count])) == 0)
        count++;
    rm_memory_unmap(pages[3], 2 * RM_PAGE_SIZE);
    map_and_soil(2 * RM_PAGE_SIZE, &again);
    bool reused = again == pages[3];

    for (size_t i = 0; i < count; i++)
        rm_memory_unmap(pages[i], RM_PAGE_SIZE);
    size_t size = count * RM_PAGE_SIZE;
    int deep = map_from_deep_in_the_stack(size);
    int whole = map_and_soil(size, &again);

    rm_memory_unmap(again, size);
    int huge = map_and_soil(SIZE_MAX, &again);

    say("heap: size=%zu full=%d huge=%d reused=%d deep=%d whole=%d unclean=%zu\n", size, full, huge,
        reused, deep, whole, unclean);
    misuse();
    return 0;
}
