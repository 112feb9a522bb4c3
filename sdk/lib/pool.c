#include "pool.h"

#include <ringmaster.h>
#include <string.h>

#include "buddy.h"
#include "dispatch.h"
#include "exclusion.h"
#include "kernel.h"
#include "requests.h"
#include "shared.h"
#include "waiting.h"

/* The pool's tags start here after every restart. rm_submit_share's tags are lower. */
#define FIRST_TAG (1UL << 63)

#define MAX_BLOCK (1UL << RM_BUDDY_MAX_ORDER)

/* Linux makes a call to the secure OS for each page that it shares. */
#define DEFAULT_FIRST_SIZE (4 * RM_PAGE_SIZE)

static struct region {
    uint8_t *memory;
    struct rm_buddy root;
    uint8_t order;
} regions[RM_MAX_REGIONS];
static size_t region_count, total;

static size_t unshared = SIZE_MAX; /* the quota has at most this much left */
/* Linux has been asked for this much, and has not replied yet. */
static size_t requested;
static bool has_started, was_refused;

/* Returns the order of the largest block that fits in `size`, which is not 0. */
static unsigned order_within(size_t size)
{
    return 63 - (unsigned)__builtin_clzl(size);
}

static unsigned order_for(size_t size)
{
    return order_within(size <= RM_POOL_MIN_BLOCK ? RM_POOL_MIN_BLOCK : 2 * size - 1);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static bool add_region(size_t size)
{
    unsigned order = order_within(smaller(size, MAX_BLOCK));
    void *memory;

    if (rm_buffers_map(FIRST_TAG + region_count, size, &memory) < 0)
        return false;
    regions[region_count++] = (struct region){memory, {.free_order = order & 0x1f}, (uint8_t)order};
    total += size;
    return true;
}

/*
 * Asks the kernel what is left of the quota, and adopts any regions that were shared before a
 * restart, or by a proxy that died before it could report them.
 */
static int refresh_quota(void)
{
    uint64_t limits[RM_SYSCALL_REGISTERS] = {0};
    /* Until there are new rings, requests from before a restart may be using the regions. */
    int status = rm_request_connect();

    if (status < 0)
        return status == -RM_ENODEV ? status : -RM_EAGAIN;
    rm_syscall(RM_SYS_LIMITS, limits);
    unshared = limits[3];
    for (uint64_t index = 0; index < RM_MAX_REGIONS; index++) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {index};

        if (rm_syscall(RM_SYS_DESCRIBE_REGION, x) < 0)
            return 0;
        unshared -= x[2];
        if (x[1] == FIRST_TAG + region_count)
            add_region(x[2]);
    }
    unshared = 0; /* no more regions can be had */
    return 0;
}

static void on_region_shared(void *context, int result)
{
    (void)context;
    was_refused = result < 0 || !add_region(requested);
    if (!was_refused)
        unshared -= requested;
    requested = 0;
}

/* Parses a number of B, KiB or MiB. Anything else gives 0. */
static size_t parse_size(const char *text)
{
    size_t number = 0;

    for (; *text >= '0' && *text <= '9'; text++)
        number = smaller(10 * number + (size_t)(*text - '0'), MAX_BLOCK);
    if (strcmp(text, "KiB") == 0)
        return number << 10;
    if (strcmp(text, "MiB") == 0)
        return number << 20;
    return !*text || strcmp(text, "B") == 0 ? number : 0;
}

static size_t first_size(void)
{
    const char *setting = rm_getenv("RINGMASTER_POOL_SIZE");
    size_t size = setting ? parse_size(setting) : 0;

    /* The default leaves some for rm_submit_share. */
    return size ? 1UL << order_for(size) : smaller(DEFAULT_FIRST_SIZE, unshared / 2);
}

/* Requests a region of at least `minimum`, which the quota has. Doubling keeps the regions few. */
static void request_region(size_t minimum)
{
    size_t preferred = total ? total : first_size();
    size_t size =
        larger(minimum, was_refused ? 0 : smaller(preferred, smaller(unshared, MAX_BLOCK)));
    struct rm_dispatch request = {
        .sqe = rm_share_command(1U << order_within(size)),
        .handler = on_region_shared,
    };

    request.sqe.addr = FIRST_TAG + region_count;
    if (rm_dispatch(&request, 1) == 0) {
        requested = request.sqe.len;
        has_started = true;
    }
}

__attribute__((constructor)) static void request_first_region(void)
{
    if (has_started)
        return;
    int status = refresh_quota();

    if (status == 0 && !total && unshared)
        request_region(RM_PAGE_SIZE);
    else
        has_started = status != -RM_EAGAIN;
}

void rm_before_waiting(void)
{
    RM_EXCLUSIVE;
    rm_print_flush();
    request_first_region();
}

static struct region *tightest_fit(unsigned order)
{
    struct region *best = NULL;

    for (struct region *region = regions; region < regions + region_count; region++)
        if (region->root.free_order >= order &&
            (!best || region->root.free_order < best->root.free_order))
            best = region;
    return best;
}

/* Returns 0 only if there is now room. */
static int grow(unsigned order)
{
    size_t minimum = larger(1UL << order, RM_PAGE_SIZE);

    if (requested)
        return -RM_EAGAIN;
    if (minimum > unshared && total && !was_refused)
        return -RM_EDQUOT;
    int status = refresh_quota();

    if (status < 0 || tightest_fit(order))
        return status;
    if (minimum > unshared)
        return -RM_EDQUOT;
    request_region(minimum);
    return -RM_EAGAIN;
}

int rm_pool_alloc(size_t size, void **memory)
{
    if (size > MAX_BLOCK)
        return -RM_EDQUOT;
    unsigned order = order_for(size);
    struct region *region = tightest_fit(order);
    size_t offset;

    if (!region) {
        int status = grow(order);

        if (status < 0)
            return status;
        region = tightest_fit(order);
    }
    if (!rm_buddy_alloc(&region->root, region->order, order, &offset))
        return -RM_EDQUOT;
    *memory = region->memory + offset;
    return 0;
}

static struct region *region_of(const void *memory)
{
    for (struct region *region = regions; region < regions + region_count; region++)
        if (((uintptr_t)memory - (uintptr_t)region->memory) >> region->order == 0)
            return region;
    return NULL;
}

void rm_pool_free(void *memory, size_t size)
{
    struct region *region = region_of(memory);

    if (region)
        rm_buddy_free(&region->root, region->order, order_for(size),
                      (size_t)((uint8_t *)memory - region->memory));
}

bool rm_pool_includes(const void *memory)
{
    return region_of(memory);
}

long rm_pool_largest(void)
{
    int status = unshared == SIZE_MAX ? refresh_quota() : 0;
    size_t largest = smaller(unshared, MAX_BLOCK);

    if (status < 0)
        return status;
    for (size_t i = 0; i < region_count; i++)
        largest = larger(largest, 1UL << regions[i].order);
    return largest ? 1L << order_within(largest) : 0;
}
