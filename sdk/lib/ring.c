#include "ring.h"

#include <string.h>

#include <ringmaster/abi/smc.h>

#include "kernel.h"
#include "shared.h"

struct rm_ring rm_ring;

static bool is_valid_layout(const struct rm_ring_layout *layout)
{
    /* A page's size is a power of two, so the union is aligned and in range only if each is. */
    unsigned words =
        layout->sq_head | layout->sq_tail | layout->sq_flags | layout->cq_head | layout->cq_tail;

    return words % sizeof(uint32_t) == 0 && words < RM_PAGE_SIZE &&
           layout->cqes % _Alignof(struct rm_cqe) == 0 &&
           layout->cqes + RM_CQ_ENTRIES * sizeof(struct rm_cqe) <= RM_PAGE_SIZE;
}

void rm_ring_doorbell(void)
{
    rm_syscall(RM_SYS_WAKE_LINUX, (uint64_t[RM_SYSCALL_REGISTERS]){0});
}

static int map_rings(struct rm_linux_pages *region)
{
    return rm_linux_pages_map(RM_TAG_RINGS, RM_RING_PAGES * RM_PAGE_SIZE, region);
}

static int adopt(const struct rm_linux_pages *region)
{
    rm_ring.pages = NULL;
    memcpy(&rm_ring.layout, region->detail, sizeof rm_ring.layout);
    if (!is_valid_layout(&rm_ring.layout))
        return -RM_EPROTO;
    if (region->was_mapped) {
        /* These rings hold requests from before a fault, and their proxy holds the old files. */
        rm_ring_notes(region->memory)->orphaned = true;
        rm_ring_doorbell();
        return -RM_EAGAIN;
    }
    rm_ring.generation = region->replacements;
    rm_ring.sq_tail = rm_ring.cq_head = 0;
    atomic_signal_fence(memory_order_release);
    rm_ring.pages = region->memory;
    return 0;
}

int rm_ring_connect(void)
{
    struct rm_linux_pages region;

    if (rm_ring.pages)
        return 0;
    if (atomic_flag_test_and_set(&rm_ring.is_mapping))
        return -RM_EAGAIN;
    int status = rm_ring.pages ? 0 : map_rings(&region);

    if (status == 0 && !rm_ring.pages)
        status = adopt(&region);
    atomic_flag_clear(&rm_ring.is_mapping);
    return status == -RM_ENOENT ? -RM_EAGAIN : status;
}

bool rm_ring_renew(void)
{
    struct rm_linux_pages region;

    if (atomic_flag_test_and_set(&rm_ring.is_mapping))
        return false;
    bool is_new = map_rings(&region) == 0 && !region.was_mapped;

    if (is_new)
        adopt(&region);
    atomic_flag_clear(&rm_ring.is_mapping);
    return is_new;
}
