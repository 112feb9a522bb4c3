#include "ring.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/memory.h>
#include <ringmaster/abi/smc.h>

#include "kernel.h"
#include "shared.h"

static uint8_t *rings;
static struct rm_ring_layout layout;
static uint64_t generation;

/* The indices that we own. Their copies in shared memory are only ever written. */
static uint32_t sq_tail, cq_head;

static atomic_uint *word_at(uint16_t offset)
{
    return (atomic_uint *)(rings + offset);
}

static bool layout_is_sound(void)
{
    /* A page's size is a power of two, so this is in line only if each of them is. */
    unsigned words =
        layout.sq_head | layout.sq_tail | layout.sq_flags | layout.cq_head | layout.cq_tail;

    return words % sizeof(uint32_t) == 0 && words < RM_PAGE_SIZE &&
           layout.cqes % _Alignof(struct rm_cqe) == 0 &&
           layout.cqes + RM_CQ_ENTRIES * sizeof(struct rm_cqe) <= RM_PAGE_SIZE;
}

static volatile struct rm_ring_notes *notes_of(uint8_t *page)
{
    return (volatile struct rm_ring_notes *)(page + RM_RING_NOTES);
}

static void ring_doorbell(void)
{
    rm_syscall(RM_SYS_WAKE_LINUX, (uint64_t[RM_SYSCALL_REGISTERS]){0});
}

static int map_rings(struct rm_region *region)
{
    return rm_region_map(RM_TAG_RINGS, RM_RING_PAGES * RM_PAGE_SIZE, region);
}

static int adopt(const struct rm_region *region)
{
    rings = NULL;
    memcpy(&layout, region->detail, sizeof layout);
    if (!layout_is_sound())
        return -RM_EPROTO;
    if (region->was_mapped) {
        /* They hold the requests of a life that has faulted, and the proxy holds its files. */
        notes_of(region->memory)->orphaned = true;
        ring_doorbell();
        return -RM_EAGAIN;
    }
    rings = region->memory;
    generation = region->replacements;
    sq_tail = cq_head = 0;
    return 0;
}

int rm_ring_connect(void)
{
    struct rm_region region;

    if (rings)
        return 0;
    int status = map_rings(&region);

    if (status < 0)
        return status == -RM_ENOENT ? -RM_EAGAIN : status;
    return adopt(&region);
}

bool rm_ring_is_stale(void)
{
    return rings && notes_of(rings)->replaced;
}

bool rm_ring_renew(void)
{
    struct rm_region region;

    if (map_rings(&region) < 0 || region.was_mapped)
        return false;
    adopt(&region);
    return true;
}

uint64_t rm_ring_generation(void)
{
    return generation;
}

static void wake_poller(void)
{
    /* Pairs with the poller's barrier between setting the flag and its last look at the tail. */
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load_explicit(word_at(layout.sq_flags), memory_order_relaxed) & RM_SQ_NEED_WAKEUP)
        ring_doorbell();
}

int rm_ring_push(const struct rm_sqe *sqe)
{
    /* Pairs with the poller's release of the slots that it has read. */
    uint32_t queued = sq_tail - atomic_load_explicit(word_at(layout.sq_head), memory_order_acquire);
    struct rm_sqe *slots = (struct rm_sqe *)(rings + RM_PAGE_SIZE);

    if (queued >= RM_SQ_ENTRIES)
        return queued == RM_SQ_ENTRIES ? -RM_EAGAIN : -RM_EPROTO;
    slots[sq_tail % RM_SQ_ENTRIES] = *sqe;
    /* Pairs with the poller's acquire of the tail. */
    atomic_store_explicit(word_at(layout.sq_tail), ++sq_tail, memory_order_release);
    wake_poller();
    return 0;
}

int rm_ring_pop(struct rm_cqe *cqe)
{
    /* Pairs with Linux's release of the completions that it has written. */
    uint32_t ready = atomic_load_explicit(word_at(layout.cq_tail), memory_order_acquire) - cq_head;
    const volatile struct rm_cqe *slots = (const volatile struct rm_cqe *)(rings + layout.cqes);

    if (ready == 0)
        return -RM_EAGAIN;
    if (ready > RM_CQ_ENTRIES)
        return -RM_EPROTO;
    *cqe = slots[cq_head % RM_CQ_ENTRIES];
    /* Pairs with Linux's read of the head, before it reuses the slot. */
    atomic_store_explicit(word_at(layout.cq_head), ++cq_head, memory_order_release);
    return 0;
}
