/* The regions and the devices that are mapped into an enclave. They stay there from boot on. */
#include "kernel/kernel.h"

int64_t windows_describe(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;

    if (x[0] >= enclave->window_count)
        return -RM_EBADF;
    const struct window *window = &enclave->windows[index_nospec(x[0], enclave->window_count)];
    enum mapping kind = window->kind;

    x[1] = window->address;
    x[2] = window->size;
    x[3] = kind != MAP_USER_READ && kind != MAP_USER_DMA_READ;
    x[4] = kind == MAP_USER_DMA_READ || kind == MAP_USER_DMA_WRITE ? window->physical : 0;
    return 0;
}
