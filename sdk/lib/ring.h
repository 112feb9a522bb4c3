/*
 * Only this file and ring.c touch the rings. They read each shared value once, and have no loop.
 * The path that every request takes is inline.
 *
 * Invariant (proofs/cbmc/ring.c): whatever Linux writes, and whenever, every access lies within the
 * two pages, and our own indices move only by our own steps.
 */
#ifndef RM_RING_H
#define RM_RING_H

#include <stdatomic.h>
#include <stdbool.h>

#include <ringmaster/abi/linux_errors.h>
#include <ringmaster/abi/memory.h>
#include <ringmaster/abi/ring.h>

#define RM_RING_INLINE static inline __attribute__((always_inline))

extern struct rm_ring {
    uint8_t *pages;
    struct rm_ring_layout layout;
    uint64_t generation;
    /* The enclave owns these indices. Their copies in shared memory are only ever written. */
    uint32_t sq_tail, cq_head;
    /* This guards the mapping, since a signal handler or a task may read the calendar meanwhile. */
    atomic_flag is_mapping;
} rm_ring;

/* Returns 0 once the rings are mapped. */
int rm_ring_connect(void);

/* Returns true if it has left the rings for newer ones, which know nothing of earlier requests. */
bool rm_ring_renew(void);

void rm_ring_doorbell(void);

/* Returns how many sets of rings came before these. */
RM_RING_INLINE uint64_t rm_ring_generation(void)
{
    return rm_ring.generation;
}

RM_RING_INLINE bool rm_ring_is_mapped(void)
{
    return rm_ring.pages;
}

RM_RING_INLINE volatile struct rm_ring_notes *rm_ring_notes(uint8_t *pages)
{
    return (volatile struct rm_ring_notes *)(pages + RM_RING_NOTES);
}

/* Returns whether Linux says that another proxy has attached. */
RM_RING_INLINE bool rm_ring_is_stale(void)
{
    return rm_ring.pages && rm_ring_notes(rm_ring.pages)->replaced;
}

/* The calls below need the rings to be mapped. */

RM_RING_INLINE atomic_uint *rm_ring_word(uint16_t offset)
{
    return (atomic_uint *)(rm_ring.pages + offset);
}

/* Returns 0 if `count` submissions, at most a ringful, may be written. */
RM_RING_INLINE int rm_ring_reserve(uint32_t count)
{
    /* Pairs with the poller's release of the slots that it has read. */
    uint32_t queued = rm_ring.sq_tail - atomic_load_explicit(rm_ring_word(rm_ring.layout.sq_head),
                                                             memory_order_acquire);

    if (queued <= RM_SQ_ENTRIES - count)
        return 0;
    return queued <= RM_SQ_ENTRIES ? -RM_EAGAIN : -RM_EPROTO;
}

/* Returns whether the poller is awake, and has taken every submission. */
RM_RING_INLINE bool rm_ring_poller_is_idle(void)
{
    return atomic_load_explicit(rm_ring_word(rm_ring.layout.sq_head), memory_order_acquire) ==
               rm_ring.sq_tail &&
           !(atomic_load_explicit(rm_ring_word(rm_ring.layout.sq_flags), memory_order_relaxed) &
             RM_SQ_NEED_WAKEUP);
}

/* Returns the next reserved submission, which must be written and never read. */
RM_RING_INLINE struct rm_sqe *rm_ring_append(void)
{
    return (struct rm_sqe *)(rm_ring.pages + RM_PAGE_SIZE) + rm_ring.sq_tail++ % RM_SQ_ENTRIES;
}

RM_RING_INLINE void rm_ring_publish(void)
{
    atomic_uint *flags = rm_ring_word(rm_ring.layout.sq_flags);

    /* Pairs with the poller's acquire of the tail. */
    atomic_store_explicit(rm_ring_word(rm_ring.layout.sq_tail), rm_ring.sq_tail,
                          memory_order_release);
    /* Pairs with the poller's barrier between setting the flag and its last look at the tail. */
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load_explicit(flags, memory_order_relaxed) & RM_SQ_NEED_WAKEUP)
        rm_ring_doorbell();
}

/* Returns how many completions Linux claims to have written. */
RM_RING_INLINE uint32_t rm_ring_ready(void)
{
    /* Pairs with Linux's release of the completions that it has written. */
    return atomic_load_explicit(rm_ring_word(rm_ring.layout.cq_tail), memory_order_acquire) -
           rm_ring.cq_head;
}

/* Copies out the next completion, which may be anything at all. */
RM_RING_INLINE int rm_ring_pop(struct rm_cqe *cqe)
{
    uint32_t ready = rm_ring_ready();
    const volatile struct rm_cqe *slots = (const void *)(rm_ring.pages + rm_ring.layout.cqes);

    if (ready == 0)
        return -RM_EAGAIN;
    if (ready > RM_CQ_ENTRIES)
        return -RM_EPROTO;
    *cqe = slots[rm_ring.cq_head % RM_CQ_ENTRIES];
    /* Pairs with Linux's read of the head, before it reuses the slot. */
    atomic_store_explicit(rm_ring_word(rm_ring.layout.cq_head), ++rm_ring.cq_head,
                          memory_order_release);
    return 0;
}

#endif
