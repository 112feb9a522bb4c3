/* These map the regions that Linux has shared, and translate pointers to the proxy's addresses. */
#ifndef RM_SHARED_H
#define RM_SHARED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <ringmaster/abi/ring.h>

struct rm_linux_pages {
    uint8_t *memory;
    uint64_t detail[2];
    /* It was mapped before, perhaps before the enclave restarted. */
    bool was_mapped;
    uint64_t replacements; /* of the rings, so far */
};

/* Asks for a region. Its tag goes in `addr`. */
static inline struct rm_sqe rm_share_command(uint32_t size)
{
    return (struct rm_sqe){
        .opcode = RM_OP_URING_CMD,
        /* Early 6.12 kernels would otherwise read it again in the worker, from the live ring. */
        .flags = RM_SQE_FIXED_FILE | RM_SQE_IN_A_WORKER,
        .fd = RM_MODULE_FILE,
        .off = RM_COMMAND_SHARE,
        .len = size,
    };
}

/* Fails with RM_ENOENT until Linux has registered the tag, and RM_EPROTO at any other size. */
int rm_linux_pages_map(uint64_t tag, size_t size, struct rm_linux_pages *region);

/* Acts as rm_linux_pages_map, and makes pointers into the region translatable. */
int rm_buffers_map(uint64_t tag, size_t size, void **memory);

bool rm_buffers_include(uint64_t tag);

/* Gives the proxy's address for a range that lies within one such region. */
int rm_buffers_translate(const void *pointer, size_t size, uint64_t *proxy_address);

#endif
