/* Stands in for the kernel under libringmaster, and lets a test play Linux on the rings. */
#ifndef FAKE_LINUX_H
#define FAKE_LINUX_H

#include <stdbool.h>
#include <stddef.h>

#include <ringmaster/abi/memory.h>
#include <ringmaster/abi/ring.h>

#define PROXY_ADDRESS 0x7f0000000000UL

struct fake_rings {
    uint32_t sq_head, sq_tail, sq_flags, cq_head, cq_tail;
    _Alignas(64) struct rm_cqe cqes[RM_CQ_ENTRIES];
    uint8_t gap[RM_RING_NOTES - 64 - RM_CQ_ENTRIES * sizeof(struct rm_cqe)];
    struct rm_ring_notes notes;
    _Alignas(RM_PAGE_SIZE) struct rm_sqe sqes[RM_SQ_ENTRIES];
};

extern struct fake_rings *rings;
extern struct rm_ring_layout rings_layout;
extern char *output_page;
extern bool proxy_attached;
extern uint64_t shared_quota;
extern unsigned doorbells, system_calls;

/* Child processes share its memory, so that each can be one life of an enclave. */
void start_linux(void);

/* Runs one life of the enclave. The caller must not have used the library. */
void live(void (*life)(void));

/* The rings stay as they are until the enclave takes the new ones. */
void attach_new_proxy(void);

bool has_submission(void);
struct rm_sqe take_submission(void);
void complete(uint64_t user_data, int32_t result);

/* Registers a region for a share request, and returns its memory. */
char *grant(const struct rm_sqe *request, size_t size);

#endif
