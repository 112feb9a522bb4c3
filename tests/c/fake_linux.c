#include "fake_linux.h"

#include <string.h>

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/smc.h>

#include "../../sdk/lib/kernel.h"
#include "check.h"

#define OFFSET(field) offsetof(struct fake_rings, field)

struct fake_rings rings;
struct rm_ring_layout rings_layout = {
    OFFSET(sq_head),
    OFFSET(sq_tail),
    OFFSET(sq_flags),
    OFFSET(cq_head),
    OFFSET(cq_tail),
    OFFSET(cqes),
    {0},
};
char output_page[RM_PAGE_SIZE];
bool proxy_attached;
unsigned doorbells;

static struct {
    uint64_t tag, size;
    char *memory;
} granted;

int64_t rm_syscall(enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS])
{
    if (number == RM_SYS_WAKE_LINUX)
        return doorbells++, 0;
    CHECK_EQUAL(number, RM_SYS_MAP_REGION);
    if (x[0] == RM_TAG_RINGS && proxy_attached) {
        x[1] = (uintptr_t)&rings;
        memcpy(&x[2], &rings_layout, sizeof rings_layout);
        return 0;
    }
    if (x[0] == RM_TAG_OUTPUT && proxy_attached) {
        x[1] = (uintptr_t)output_page;
        x[2] = PROXY_ADDRESS;
        return 0;
    }
    if (!granted.memory || x[0] != granted.tag)
        return -RM_ENOENT;
    if (x[1] != granted.size)
        return -RM_EPROTO;
    x[1] = (uintptr_t)granted.memory;
    x[2] = PROXY_ADDRESS;
    return 0;
}

bool has_submission(void)
{
    return rings.sq_head != rings.sq_tail;
}

struct rm_sqe take_submission(void)
{
    CHECK(has_submission());
    return rings.sqes[rings.sq_head++ % RM_SQ_ENTRIES];
}

void complete(uint64_t user_data, int32_t result)
{
    rings.cqes[rings.cq_tail++ % RM_CQ_ENTRIES] = (struct rm_cqe){user_data, result, 0};
}

char *grant(const struct rm_sqe *request, size_t size)
{
    CHECK_EQUAL(request->opcode, RM_OP_URING_CMD);
    granted.tag = request->addr;
    granted.size = size;
    granted.memory = malloc(size);
    return granted.memory;
}
