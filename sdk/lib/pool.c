#include "pool.h"

#include <ringmaster.h>
#include <string.h>

#include "buddy.h"
#include "dispatch.h"
#include "kernel.h"
#include "requests.h"
#include "shared.h"
#include "waiting.h"

/* The pool's regions are numbered from here in every life. rm_submit_share's tags are lower. */
#define FIRST_TAG (1UL << 63)

#define LARGEST (1UL << RM_BUDDY_LARGEST)

/* Linux makes a call to the secure OS for each page that it shares. */
#define DEFAULT_FIRST_SIZE (4 * RM_PAGE_SIZE)

static struct region {
    uint8_t *memory;
    struct rm_buddy root;
    uint8_t order;
} regions[RM_MAX_REGIONS];
static size_t region_count, total;

static size_t unshared = SIZE_MAX; /* the quota has at most this much left */
static size_t asked;               /* of Linux, which has yet to answer */
static bool has_started, was_refused;

/* The order of the largest block that fits in `size`, which is not 0. */
static unsigned order_within(size_t size)
{
    return 63 - (unsigned)__builtin_clzl(size);
}

static unsigned order_for(size_t size)
{
    return order_within(size <= RM_POOL_SMALLEST ? RM_POOL_SMALLEST : 2 * size - 1);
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
    unsigned order = order_within(smaller(size, LARGEST));
    void *memory;

    if (rm_buffers_map(FIRST_TAG + region_count, size, &memory) < 0)
        return false;
    regions[region_count++] = (struct region){memory, {.room = order & 0x1f}, (uint8_t)order};
    total += size;
    return true;
}

/*
 * Learns from the kernel what is left of the quota, and takes in any regions that were shared for
 * an earlier life, or by a proxy that died before it could say so.
 */
static int survey(void)
{
    uint64_t limits[RM_SYSCALL_REGISTERS] = {0};
    /* Until there are new rings, the last life's requests may be using its regions. */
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

static void take_answer(void *context, int result)
{
    (void)context;
    was_refused = result < 0 || !add_region(asked);
    if (!was_refused)
        unshared -= asked;
    asked = 0;
}

/* A number of B, KiB or MiB. Anything else is 0. */
static size_t parse_size(const char *text)
{
    size_t number = 0;

    for (; *text >= '0' && *text <= '9'; text++)
        number = smaller(10 * number + (size_t)(*text - '0'), LARGEST);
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

/* Asks for a region of at least `least`, which the quota has. Doubling keeps the regions few. */
static void ask(size_t least)
{
    size_t hoped = total ? total : first_size();
    size_t size = larger(least, was_refused ? 0 : smaller(hoped, smaller(unshared, LARGEST)));
    struct rm_dispatch request = {
        .sqe = rm_share_command(1U << order_within(size)),
        .handler = take_answer,
    };

    request.sqe.addr = FIRST_TAG + region_count;
    if (rm_dispatch(&request, 1) == 0) {
        asked = request.sqe.len;
        has_started = true;
    }
}

__attribute__((constructor)) static void ask_early(void)
{
    if (has_started)
        return;
    int status = survey();

    if (status == 0 && !total && unshared)
        ask(RM_PAGE_SIZE);
    else
        has_started = status != -RM_EAGAIN;
}

void rm_before_waiting(void)
{
    rm_print_flush();
    ask_early();
}

static struct region *tightest_fit(unsigned order)
{
    struct region *best = NULL;

    for (struct region *region = regions; region < regions + region_count; region++)
        if (region->root.room >= order && (!best || region->root.room < best->root.room))
            best = region;
    return best;
}

/* Returns 0 only if there is now room. */
static int grow(unsigned order)
{
    size_t least = larger(1UL << order, RM_PAGE_SIZE);

    if (asked)
        return -RM_EAGAIN;
    if (least > unshared && total && !was_refused)
        return -RM_EDQUOT;
    int status = survey();

    if (status < 0 || tightest_fit(order))
        return status;
    if (least > unshared)
        return -RM_EDQUOT;
    ask(least);
    return -RM_EAGAIN;
}

int rm_pool_take(size_t size, void **memory)
{
    if (size > LARGEST)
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
    if (!rm_buddy_take(&region->root, region->order, order, &offset))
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

void rm_pool_give(void *memory, size_t size)
{
    struct region *region = region_of(memory);

    if (region)
        rm_buddy_give(&region->root, region->order, order_for(size),
                      (size_t)((uint8_t *)memory - region->memory));
}

bool rm_pool_includes(const void *memory)
{
    return region_of(memory);
}

long rm_pool_largest(void)
{
    int status = unshared == SIZE_MAX ? survey() : 0;
    size_t largest = smaller(unshared, LARGEST);

    if (status < 0)
        return status;
    for (size_t i = 0; i < region_count; i++)
        largest = larger(largest, 1UL << regions[i].order);
    return largest ? 1L << order_within(largest) : 0;
}
