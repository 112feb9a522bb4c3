/* On a board with no secure console: the last of the kernel's messages, for Linux to read. */
#include "kernel/kernel.h"

static volatile uint8_t text_ring[RM_LOG_SIZE];
static _Atomic uint64_t end;

void log_write(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint64_t position = atomic_load(&end);

        text_ring[position % sizeof text_ring] = (uint8_t)text[i];
        atomic_store(&end, position + 1);
    }
}

int64_t log_serve_linux(const uint64_t call[5])
{
    uint64_t written = atomic_load(&end), position = call[1];

    if (call[0] == RM_SMC_LOG_END)
        return (int64_t)written;
    if (position >= written || written - position >= sizeof text_ring)
        return -RM_ENOENT;
    return text_ring[position % sizeof text_ring];
}
