#include "fake_linux.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ringmaster/abi/linux_errors.h>
#include <ringmaster/abi/smc.h>

#include "../../sdk/lib/kernel.h"
#include "check.h"

#define OFFSET(field) offsetof(struct fake_rings, field)

struct fake_rings *rings;
struct rm_ring_layout rings_layout = {
    OFFSET(sq_head),
    OFFSET(sq_tail),
    OFFSET(sq_flags),
    OFFSET(cq_head),
    OFFSET(cq_tail),
    OFFSET(cqes),
    {0},
};
char *output_page;
bool proxy_attached;
uint64_t shared_quota;
unsigned doorbells, system_calls;

struct region {
    uint64_t tag, size;
    char *memory;
};

/* All that outlasts a restart. */
static struct lasting {
    struct fake_rings rings;
    char output_page[RM_PAGE_SIZE];
    char memory[RM_MAX_REGIONS][4 * RM_PAGE_SIZE];
    struct region regions[RM_MAX_REGIONS];
    size_t region_count;
    bool rings_are_mapped, rings_are_offered;
    uint64_t replacements;
} * lasting;

static void add_region(uint64_t tag, uint64_t size, void *memory)
{
    lasting->regions[lasting->region_count++] = (struct region){tag, size, memory};
}

void start_linux(void)
{
    lasting =
        mmap(NULL, sizeof *lasting, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    rings = &lasting->rings;
    output_page = lasting->output_page;
    add_region(RM_TAG_OUTPUT, RM_PAGE_SIZE, output_page);
    add_region(RM_TAG_RINGS, sizeof *rings, rings);
    proxy_attached = true;
}

void live(void (*life)(void))
{
    int status = -1;

    if (fork() == 0) {
        life();
        _exit(0);
    }
    wait(&status);
    CHECK_EQUAL(status, 0);
}

void attach_new_proxy(void)
{
    lasting->rings_are_offered = true;
    rings->notes.replaced = true;
}

static const struct region *find_region(uint64_t tag)
{
    for (size_t i = 0; proxy_attached && i < lasting->region_count; i++)
        if (lasting->regions[i].tag == tag)
            return &lasting->regions[i];
    return NULL;
}

static void map_rings(uint64_t *x)
{
    if (lasting->rings_are_offered) {
        memset(rings, 0, sizeof *rings);
        lasting->rings_are_offered = lasting->rings_are_mapped = false;
        lasting->replacements++;
    }
    memcpy(&x[2], &rings_layout, sizeof rings_layout);
    x[4] = lasting->rings_are_mapped;
    lasting->rings_are_mapped = true;
}

static int64_t map_region(uint64_t *x)
{
    const struct region *region = find_region(x[0]);

    if (!region)
        return -RM_ENOENT;
    if (x[1] != region->size)
        return -RM_EPROTO;
    x[1] = (uintptr_t)region->memory;
    x[2] = PROXY_ADDRESS;
    if (region->tag == RM_TAG_RINGS)
        map_rings(x);
    x[5] = lasting->replacements;
    return 0;
}

int64_t rm_syscall(enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS])
{
    system_calls++;
    if (number == RM_SYS_WAKE_LINUX)
        return doorbells++, 0;
    if (number == RM_SYS_MAP_REGION)
        return map_region(x);
    if (number == RM_SYS_FAULT_HANDLER)
        return 0;
    if (number == RM_SYS_LIMITS)
        return x[3] = shared_quota, 0;
    CHECK_EQUAL(number, RM_SYS_DESCRIBE_REGION);
    if (x[0] >= lasting->region_count)
        return -RM_ENOENT;
    x[1] = lasting->regions[x[0]].tag;
    x[2] = lasting->regions[x[0]].size;
    return 0;
}

bool has_submission(void)
{
    return rings->sq_head != rings->sq_tail;
}

struct rm_sqe take_submission(void)
{
    CHECK(has_submission());
    return rings->sqes[rings->sq_head++ % RM_SQ_ENTRIES];
}

void complete(uint64_t user_data, int32_t result)
{
    rings->cqes[rings->cq_tail++ % RM_CQ_ENTRIES] = (struct rm_cqe){user_data, result, 0};
}

char *grant(const struct rm_sqe *request, size_t size)
{
    char *memory = lasting->memory[lasting->region_count];

    CHECK_EQUAL(request->opcode, RM_OP_URING_CMD);
    CHECK(request->flags & RM_SQE_IN_A_WORKER);
    CHECK(size <= sizeof *lasting->memory && !find_region(request->addr));
    add_region(request->addr, size, memory);
    return memory;
}
