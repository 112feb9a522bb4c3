/* Regions, and the registers of devices that their owners drive, which only keep what is written.
 */
#include <ringmaster.h>
#include <sys/mman.h>

#include "system.h"

int64_t rm_host_describe_window(uint64_t *x)
{
    if (x[0] >= rm_host_self->window_count)
        return -RM_EBADF;
    const struct rm_host_window *window = &rm_host_self->windows[x[0]];

    if (!window->is_writable && mprotect(window->start, window->size, PROT_READ) != 0)
        return -RM_ENOMEM;
    x[1] = (uintptr_t)window->start;
    x[2] = window->size;
    x[3] = window->is_writable;
    x[4] = window->is_for_dma ? (uintptr_t)window->start : 0;
    return 0;
}

int64_t rm_host_access_registers(uint64_t *x)
{
    uint32_t handle = (uint32_t)x[0];

    if (handle >= rm_host_self->device_count)
        return -RM_EBADF;
    const struct device *device = rm_host_self->devices[handle].driven;

    return device ? registers_access(device, x) : -RM_ENODEV;
}

/* No device has a model here, so a step that waits for one goes on at once. */
bool interrupts_take_pending(uint32_t id)
{
    (void)id;
    return true;
}
