/* What the secure OS has mapped into the enclave under a name. */
#ifndef RM_WINDOW_H
#define RM_WINDOW_H

#include <ringmaster.h>

#include <ringmaster/abi/syscalls.h>

struct rm_window {
    void *start; /* NULL if there is none */
    size_t size;
    bool is_writable;
    uint64_t dma_address;
};

struct rm_window rm_window_find(enum rm_name kind, const char *name);

#endif
