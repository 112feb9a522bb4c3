#include "features/windows.h"

#include "kernel/kernel.h"

void windows_map(struct enclave *enclave)
{
    for (size_t i = 0; i < enclave->windows.count; i++) {
        const struct window *window = &enclave->windows.all[i];

        mmu_reserve(&enclave->space, window->address, window->size);
        mmu_map(&enclave->space, window->address, window->physical, window->size, window->kind);
    }
}

int64_t windows_describe(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;

    if (x[0] >= enclave->windows.count)
        return -RM_EBADF;
    const struct window *window = &enclave->windows.all[index_nospec(x[0], enclave->windows.count)];
    enum mapping kind = window->kind;

    x[1] = window->address;
    x[2] = window->size;
    x[3] = kind != MAP_USER_READ && kind != MAP_USER_DMA_READ;
    x[4] = kind == MAP_USER_DMA_READ || kind == MAP_USER_DMA_WRITE ? window->physical : 0;
    return 0;
}
