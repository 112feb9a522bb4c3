#include <string.h>

#include <ringmaster/abi/errors.h>

#include "kernel/kernel.h"

/* Bounds RM_SYS_MAP_REGION, which no interrupt can preempt. */
#define PAGES_PER_CALL 4

static int64_t get_stats(const struct task *task, uint64_t *x)
{
    x[1] = task->stats.jobs;
    x[2] = task->stats.overruns;
    x[3] = task->stats.misses;
    x[4] = task->stats.worst_response;
    x[5] = task->release;
    return 0;
}

static int64_t map_region(struct enclave *enclave, uint64_t *x)
{
    if (enclave->shared.quota == 0)
        return -RM_ENODEV;
    struct region *region = shared_find(&enclave->shared, x[0]);

    if (!region)
        return -RM_ENOENT;
    if (region->count * RM_PAGE_SIZE != x[1])
        return -RM_EPROTO;
    for (int i = 0; i < PAGES_PER_CALL && region->mapped < region->count; i++) {
        uint32_t position = region->first + region->mapped++;

        mmu_map(&enclave->space, RM_SHARED_BASE + position * RM_PAGE_SIZE,
                shared_page_address(system_config.normal_ram, &enclave->shared, position),
                RM_PAGE_SIZE, MAP_USER_SHARED);
    }
    x[1] = RM_SHARED_BASE + region->first * RM_PAGE_SIZE;
    x[2] = region->detail[0];
    x[3] = region->detail[1];
    return region->count - region->mapped;
}

static int64_t wake_linux(const struct enclave *enclave)
{
    if (enclave->shared.quota == 0)
        return -RM_ENODEV;
    gic_raise_shared(&system_config.gic, system_config.doorbell_interrupt);
    return 0;
}

static const struct device *owned_device(const struct enclave *enclave, uint64_t handle)
{
    if (handle >= system_config.device_count || system_config.devices[handle].owner != enclave)
        return NULL;
    return &system_config.devices[handle];
}

static int64_t open_device(const struct enclave *enclave, const uint64_t *name)
{
    for (size_t handle = 0; handle < system_config.device_count; handle++) {
        const struct device *device = owned_device(enclave, handle);

        if (device && memcmp(device->name, name, RM_DEVICE_CHUNK) == 0)
            return (int64_t)handle;
    }
    return -RM_ENOENT;
}

static int64_t transfer(const struct enclave *enclave, uint64_t *x, bool writing)
{
    const struct device *device = owned_device(enclave, x[0]);
    size_t size = x[1];

    if (!device)
        return -RM_EBADF;
    if (size > RM_DEVICE_CHUNK)
        return -RM_EINVAL;
    if (writing)
        return (int64_t)device->driver->write(device, (const uint8_t *)&x[2], size);
    return (int64_t)device->driver->read(device, (uint8_t *)&x[1], size);
}

enum outcome syscall_handle(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;
    int64_t status;

    switch (x[8]) {
    case RM_SYS_EXIT:
        enclave->report.value = x[0];
        return OUTCOME_STOPPED;
    case RM_SYS_YIELD:
        x[0] = 0;
        return OUTCOME_YIELDED;
    case RM_SYS_STATS:
        status = get_stats(enclave->task, x);
        break;
    case RM_SYS_MAP_REGION:
        status = map_region(enclave, x);
        break;
    case RM_SYS_WAKE_LINUX:
        status = wake_linux(enclave);
        break;
    case RM_SYS_DEVICE_OPEN:
        status = open_device(enclave, x);
        break;
    case RM_SYS_DEVICE_READ:
    case RM_SYS_DEVICE_WRITE:
        status = transfer(enclave, x, x[8] == RM_SYS_DEVICE_WRITE);
        break;
    default:
        status = -RM_ENOSYS;
    }
    x[0] = (uint64_t)status;
    return OUTCOME_CONTINUE;
}
