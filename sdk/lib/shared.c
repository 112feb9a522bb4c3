#include "shared.h"

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/memory.h>

#include "kernel.h"

/* These are all of the regions except the rings. */
static struct buffer {
    uint8_t *memory;
    size_t size;
    uint64_t proxy_address, tag;
} buffers[RM_MAX_REGIONS - 1];
static size_t buffer_count;

int rm_linux_pages_map(uint64_t tag, size_t size, struct rm_linux_pages *region)
{
    /* Each call maps at least a page, and the size is ours, not Linux's. */
    for (;;) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {tag, size};
        int64_t pages_left = rm_syscall(RM_SYS_MAP_REGION, x);

        if (pages_left < 0)
            return (int)pages_left;
        if (pages_left == 0) {
            *region = (struct rm_linux_pages){(uint8_t *)x[1], {x[2], x[3]}, x[4], x[5]};
            return 0;
        }
    }
}

int rm_buffers_map(uint64_t tag, size_t size, void **memory)
{
    struct rm_linux_pages region;

    if (buffer_count == RM_MAX_REGIONS - 1)
        return -RM_ENOSPC;
    int status = rm_linux_pages_map(tag, size, &region);

    if (status < 0)
        return status;
    buffers[buffer_count++] = (struct buffer){region.memory, size, region.detail[0], tag};
    *memory = region.memory;
    return 0;
}

bool rm_buffers_include(uint64_t tag)
{
    for (size_t i = 0; i < buffer_count; i++)
        if (buffers[i].tag == tag)
            return true;
    return false;
}

int rm_buffers_translate(const void *pointer, size_t size, uint64_t *proxy_address)
{
    for (size_t i = 0; i < buffer_count; i++) {
        uintptr_t offset = (uintptr_t)pointer - (uintptr_t)buffers[i].memory;

        if (offset < buffers[i].size && size <= buffers[i].size - offset) {
            *proxy_address = buffers[i].proxy_address + offset;
            return 0;
        }
    }
    return -RM_EFAULT;
}
