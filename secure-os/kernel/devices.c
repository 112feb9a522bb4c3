/* Character devices, for their owners alone. A handle is a position in the system's table. */
#include <string.h>

#include <ringmaster/abi/errors.h>

#include "kernel/kernel.h"

int64_t devices_open(const struct enclave *enclave)
{
    for (const struct device *device = enclave->first_device; device; device = device->next)
        if (memcmp(device->name, enclave->context.x, RM_DEVICE_CHUNK) == 0)
            return device - system_config.devices;
    return -RM_ENOENT;
}

int64_t devices_transfer(struct enclave *enclave, bool writing)
{
    uint64_t *x = enclave->context.x;
    size_t size = x[1];

    if (x[0] >= system_config.device_count || system_config.devices[x[0]].owner != enclave)
        return -RM_EBADF;
    const struct device *device = &system_config.devices[x[0]];

    if (size > RM_DEVICE_CHUNK)
        return -RM_EINVAL;
    if (writing)
        return (int64_t)device->driver->write(device, (const uint8_t *)&x[2], size);
    return (int64_t)device->driver->read(device, (uint8_t *)&x[1], size);
}

bool devices_have_input(const struct enclave *enclave)
{
    for (const struct device *device = enclave->first_device; device; device = device->next)
        if (device->wakes_owner && device->driver->has_input(device))
            return true;
    return false;
}
