/* The linker sends these calls here. Lies go in the real rings, so they meet every real check. */
#include <dirent.h>

#include "../../../sdk/lib/ring.h"
#include "../../../sdk/posix/layer/core/request.h"
#include "layer.h"

/* The layer keeps this much for its next calls. */
#define KEPT (3UL * SMALL_BLOCK)

volatile bool linux_is_silent;
unsigned silent_looks;
uint32_t longest_write;

static unsigned pretended_proxies;
static struct lie next_lie;
static uint8_t forgery[512], *target;
static uint64_t victim;
static size_t taken;
static int descriptors;

void tell_lie(const struct lie *lie)
{
    CHECK(!next_lie.opcode && !next_lie.call);
    next_lie = *lie;
    if (lie->size)
        memcpy(forgery, lie->bytes, lie->size);
}

static bool is_lied_about(const struct rm_dispatch *request)
{
    if (request->call)
        return request->call->number == next_lie.call;
    return next_lie.opcode && request->sqe.opcode == next_lie.opcode;
}

WRAP(int, rm_dispatch, const struct rm_dispatch *requests, size_t count)
{
    uint32_t place = rm_ring.sq_tail % RM_SQ_ENTRIES;
    int status = __real_rm_dispatch(requests, count);

    for (size_t i = 0; i < count; i++)
        if (requests[i].sqe.opcode == RM_OP_WRITE)
            longest_write = (uint32_t)larger(longest_write, requests[i].sqe.len);
    /* A datagram's read may follow the discard of the last one. */
    if (count == 2 && requests[1].sqe.opcode == RM_OP_RECVMSG) {
        requests++;
        place = (place + 1) % RM_SQ_ENTRIES;
    }
    if (status == 0 && !victim && is_lied_about(requests)) {
        const uint64_t own[] = {requests->sqe.addr, requests->sqe.off};

        victim = ((const struct rm_sqe *)(rm_ring.pages + RM_PAGE_SIZE))[place].user_data;
        target = (uint8_t *)(requests->call ? requests->call->arguments : own)[next_lie.argument];
    }
    return status;
}

static void lie_if_answered(void)
{
    struct rm_cqe *answers = (void *)(rm_ring.pages + rm_ring.layout.cqes);

    for (uint32_t i = 0; victim && i < rm_ring_ready(); i++) {
        struct rm_cqe *answer = &answers[(rm_ring.cq_head + i) % RM_CQ_ENTRIES];

        if (answer->user_data != victim)
            continue;
        if (next_lie.result)
            answer->res = next_lie.result;
        if (next_lie.size)
            memcpy(target + next_lie.at, forgery, next_lie.size);
        if (next_lie.replaces_proxy)
            pretend_new_proxy();
        next_lie = (struct lie){0};
        victim = 0;
    }
}

WRAP(unsigned, rm_dispatch_collect, void)
{
    if (silent_looks) {
        silent_looks--;
        return 0;
    }
    if (victim)
        lie_if_answered();
    return victim || linux_is_silent ? 0 : __real_rm_dispatch_collect();
}

void pretend_new_proxy(void)
{
    pretended_proxies++;
    rm_ring_notes(rm_ring.pages)->replaced = true;
}

WRAP(uint64_t, rm_proxy_number, void)
{
    return __real_rm_proxy_number() + pretended_proxies;
}

WRAP(int, rm_pool_alloc, size_t size, void **memory)
{
    int status = __real_rm_pool_alloc(size, memory);

    taken += status == 0 ? size : 0;
    return status;
}

WRAP(void, rm_pool_free, void *memory, size_t size)
{
    taken -= size;
    __real_rm_pool_free(memory, size);
}

static int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    CHECK(folder);
    while (folder && readdir(folder))
        count++;
    return folder ? count + closedir(folder) : 0;
}

void note_resources(void)
{
    descriptors = count_descriptors();
}

void check_nothing_has_leaked(void)
{
    int open;

    /* Only a failure takes this long. */
    for (int i = 0; ((open = count_descriptors()) > descriptors || taken > KEPT) && i < 50000; i++)
        rm_sys_sched_yield();
    CHECK_EQUAL(open, descriptors);
    CHECK(taken <= KEPT);
}
