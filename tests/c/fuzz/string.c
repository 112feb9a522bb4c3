/* The kernel's memcpy and memset. They can be preempted halfway, and go through the MMU. */
#include <string.h>

#include "fuzz.h"

#define BYTES_PER_TICK 512

static const void *translate(const uint8_t *source, size_t size)
{
    static struct view view;
    uint64_t address = (uintptr_t)source;

    if (address - RM_IMAGE_BASE >= RM_IMAGE_BASE)
        return source;
    tables_use(&enclaves[(cpu->translation_base >> 48) - 1].space, &view);
    const struct page *page = view_find(&view, address);

    REQUIRE(page && page == view_find(&view, address + size - 1), "the kernel reads mapped pages");
    REQUIRE(!page->secure && page->physical - NORMAL_BASE < sizeof normal_memory,
            "Linux has only its own memory copied");
    return &normal_memory[(page->physical - NORMAL_BASE) / RM_PAGE_SIZE][address % RM_PAGE_SIZE];
}

void *fake_memcpy(void *to, const void *from, size_t size)
{
    for (size_t done = 0; done < size; done += BYTES_PER_TICK) {
        size_t count = earlier(size - done, BYTES_PER_TICK);

        memcpy((uint8_t *)to + done, translate((const uint8_t *)from + done, count), count);
        cpu_tick();
    }
    return to;
}

void *fake_memset(void *to, int value, size_t size)
{
    for (size_t done = 0; done < size; done += BYTES_PER_TICK) {
        memset((uint8_t *)to + done, value, earlier(size - done, BYTES_PER_TICK));
        cpu_tick();
    }
    return to;
}
