/*
 * There is no module to register shared memory, so a request for a region succeeds without effect,
 * and the region is made, or refused, when the library maps it.
 */
#include <errno.h>
#include <ringmaster.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ringmaster/abi/smc.h>

#include "host.h"

static struct region {
    uint64_t tag, size, detail[2];
    uint8_t *memory;
    bool was_mapped;
} regions[RM_MAX_REGIONS];
static size_t region_count;
static uint64_t shared;

/* As on a board, the proxy has the same pages at another address. Valgrind can't mremap them. */
static bool map_twice(size_t size, uint8_t **memory, uint8_t **view)
{
    int file = memfd_create("shared", MFD_CLOEXEC);

    *memory = MAP_FAILED;
    if (file >= 0 && ftruncate(file, (off_t)size) == 0)
        *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
    if (*memory != MAP_FAILED) {
        *view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        rm_host_require(*view == MAP_FAILED ? -errno : 0, "map shared memory");
    }
    close(file);
    return *memory != MAP_FAILED;
}

static int add_region(uint64_t tag, uint64_t size)
{
    if (size > rm_host_settings.shared_memory - shared)
        return -RM_EDQUOT;
    if (region_count == RM_MAX_REGIONS)
        return -RM_ENOSPC;
    struct region *region = &regions[region_count];
    uint8_t *memory, *view;

    if (!map_twice(size, &memory, &view))
        return -RM_ENOMEM;
    *region = (struct region){.tag = tag, .size = size, .memory = memory};
    if (tag == RM_TAG_RINGS) {
        struct rm_ring_layout layout = rm_host_start_proxy(memory);

        memcpy(region->detail, &layout, sizeof layout);
    } else {
        region->detail[0] = (uintptr_t)view;
    }
    region_count++;
    shared += size;
    return 0;
}

int64_t rm_host_map_region(uint64_t *x)
{
    if (rm_host_settings.shared_memory < (RM_RING_PAGES + 1) * RM_PAGE_SIZE)
        return -RM_ENODEV;
    if (!region_count)
        rm_host_require(add_region(RM_TAG_OUTPUT, RM_PAGE_SIZE), "map shared memory");

    struct region *region = regions;

    while (region < regions + region_count && region->tag != x[0])
        region++;
    int status = region < regions + region_count ? 0 : add_region(x[0], x[1]);

    if (status < 0 || region->size != x[1])
        return status < 0 ? status : -RM_EPROTO;
    x[1] = (uintptr_t)region->memory;
    x[2] = region->detail[0];
    x[3] = region->detail[1];
    x[4] = region->was_mapped;
    x[5] = 0;
    region->was_mapped = true;
    return 0;
}

int64_t rm_host_describe_region(uint64_t *x)
{
    if (x[0] >= region_count)
        return -RM_ENOENT;
    x[1] = regions[x[0]].tag;
    x[2] = regions[x[0]].size;
    return 0;
}
