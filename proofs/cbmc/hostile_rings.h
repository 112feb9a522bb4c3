/*
 * Rings whose memory Linux changes between any two reads: the runner has every volatile or atomic
 * read give any value. The kernel may answer anything, but maps real pages.
 */
#ifndef HOSTILE_RINGS_H
#define HOSTILE_RINGS_H

#include "proof.h"

#include "lib/ring.c"

static uint8_t *shared_pages;

int rm_linux_pages_map(uint64_t tag, size_t size, struct rm_linux_pages *region)
{
    int status = nondet_int();

    PROVE(size == RM_RING_PAGES * RM_PAGE_SIZE, "both pages are asked for");
    ASSUME(status <= 0);
    if (status == 0)
        *region = (struct rm_linux_pages){
            shared_pages, {nondet_u64(), nondet_u64()}, any_bool(), nondet_u64()};
    return status;
}

int64_t rm_syscall(enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS])
{
    SCRAMBLE(x);
    return (int64_t)nondet_u64();
}

static inline bool is_a_word(uint16_t offset)
{
    return offset % sizeof(uint32_t) == 0 && offset + sizeof(uint32_t) <= RM_PAGE_SIZE;
}

static inline bool ring_invariant(void)
{
    const struct rm_ring_layout *layout = &rm_ring.layout;

    return !rm_ring.pages ||
           (rm_ring.pages == shared_pages && is_a_word(layout->sq_head) &&
            is_a_word(layout->sq_tail) && is_a_word(layout->sq_flags) &&
            is_a_word(layout->cq_head) && is_a_word(layout->cq_tail) && layout->cqes % 8 == 0 &&
            layout->cqes <= RM_PAGE_SIZE - RM_CQ_ENTRIES * sizeof(struct rm_cqe));
}

static inline void make_rings(void)
{
    shared_pages = any_bytes(RM_RING_PAGES * RM_PAGE_SIZE);
    SCRAMBLE(&rm_ring);
    rm_ring.pages = any_bool() ? shared_pages : NULL;
    rm_ring.is_mapping = any_bool();
    ASSUME(ring_invariant());
}

#endif
