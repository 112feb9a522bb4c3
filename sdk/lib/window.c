#include "window.h"

#include <ringmaster/region.h>

#include "kernel.h"
#include "names.h"

struct rm_window rm_window_find(enum rm_name kind, const char *name)
{
    int handle = rm_look_up(kind, name);
    uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)handle};

    if (handle < 0 || rm_syscall(RM_SYS_WINDOW, x) < 0)
        return (struct rm_window){0};
    return (struct rm_window){(void *)x[1], x[2], x[3], x[4]};
}

volatile void *rm_device_map(const char *name)
{
    return rm_window_find(RM_NAME_DEVICE, name).start;
}

void *rm_region_map(const char *name, size_t *size)
{
    struct rm_window window = rm_window_find(RM_NAME_REGION, name);

    if (size)
        *size = window.size;
    return window.start;
}

uint64_t rm_region_dma_address(const char *name)
{
    return rm_window_find(RM_NAME_REGION, name).dma_address;
}
