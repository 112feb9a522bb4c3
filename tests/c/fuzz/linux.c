/* A Linux that mostly follows the protocols, so that its lies reach deep into the kernel. */
#include <string.h>

#include <ringmaster/abi/errors.h>

#include "arch/aarch64/monitor.h"
#include "fuzz.h"

#define PROGRAM_PAGES (RM_WHOLE_PAGES(PROGRAM_SIZE) / RM_PAGE_SIZE)

/* What one core's Linux is about. */
struct script {
    uint64_t calls[PROGRAM_PAGES + 8][5];
    size_t count, next;
    uint64_t last_function;
    uint64_t fp;
};

uint8_t normal_memory[NORMAL_PAGES][RM_PAGE_SIZE];

static struct script scripts[CORES];

static void plan(struct script *script, uint64_t function, uint64_t enclave, uint64_t first,
                 uint64_t second)
{
    const uint64_t call[5] = {function, enclave, first, second, random_word()};

    memcpy(script->calls[script->count++], call, sizeof call);
}

static uint64_t some_page(void)
{
    return NORMAL_BASE + below(NORMAL_PAGES) * RM_PAGE_SIZE;
}

static void plan_region(struct script *script, uint64_t enclave)
{
    uint64_t tag = one_in(3) ? RM_TAG_RINGS : below(RM_MAX_REGIONS + 8);
    uint64_t pages = tag == RM_TAG_RINGS ? RM_RING_PAGES : 1 + one_in(6) * below(6);

    while (pages--)
        plan(script, RM_SMC_ADD_PAGE, enclave, some_page(), 0);
    plan(script, RM_SMC_COMMIT, enclave, tag, random_word());
    for (int i = 0; i < 2; i++)
        plan(script, RM_SMC_DROP_PAGE, enclave, 0, 0);
}

static void plan_new_rings(struct script *script, uint64_t enclave)
{
    for (int i = 0; i < RM_RING_PAGES; i++)
        plan(script, RM_SMC_DROP_SPARE, enclave, 0, 0);
    for (int i = 0; i < RM_RING_PAGES; i++)
        plan(script, RM_SMC_ADD_SPARE, enclave, some_page(), 0);
    plan(script, RM_SMC_OFFER_SPARE, enclave, 0, random_word());
}

static void plan_delivery(struct script *script)
{
    memcpy(normal_memory, true_program(DELIVERED), PROGRAM_SIZE);
    plan(script, RM_SMC_PROGRAM_SIZE, DELIVERED, 0, 0);
    for (uint64_t offset = 0; offset < PROGRAM_SIZE; offset += RM_PAGE_SIZE)
        plan(script, RM_SMC_COPY_PROGRAM, DELIVERED, NORMAL_BASE + offset, offset);
    plan(script, RM_SMC_START, DELIVERED, PROGRAM_SIZE, 0);
}

/* Changes one bit under a hash that is under way, and asks for the hash to go on. */
static void plan_forgery(struct script *script)
{
    uint64_t page = below(PROGRAM_PAGES);

    normal_memory[page][below(RM_PAGE_SIZE)] ^= 1;
    script->count = script->next = 0;
    plan(script, RM_SMC_COPY_PROGRAM, DELIVERED, NORMAL_BASE + page * RM_PAGE_SIZE,
         page * RM_PAGE_SIZE);
    plan(script, RM_SMC_RESUME, DELIVERED, 0, 0);
}

/* Cores that always abandoned each other's hashing would never finish one. */
static bool may_deliver(void)
{
    return scripts[(cpu->index + 1) % CORES].last_function != RM_SMC_RESUME || one_in(20);
}

static void plan_more(struct script *script)
{
    uint64_t enclave = one_in(3) ? RESTARTER : below(ENCLAVES);
    uint64_t choice = below(12);

    script->count = script->next = 0;
    if (choice < 3)
        plan_region(script, enclave);
    else if (choice < 5)
        plan_new_rings(script, enclave);
    else if (choice < 6 && may_deliver())
        plan_delivery(script);
    else if (choice < 8)
        plan(script, RM_SMC_STATUS, enclave, below(one_in(2) ? RM_STATUS_NAME : 60), 0);
    else
        plan(script, RM_SMC_VERSION + below(16), enclave, some_page(), 0);
}

static void choose_call(struct script *script, int64_t reply, uint64_t call[5])
{
    bool unfinished =
        reply == -RM_EINPROGRESS || (reply == -RM_EBUSY && script->last_function == RM_SMC_RESUME);

    if (unfinished && one_in(30)) {
        plan_forgery(script);
    } else if (unfinished && !one_in(200)) {
        memcpy(call, (uint64_t[5]){RM_SMC_RESUME, DELIVERED}, sizeof *script->calls);
        return;
    }
    if (script->next == script->count)
        plan_more(script);
    memcpy(call, script->calls[script->next++], sizeof *script->calls);
    if (one_in(10)) {
        uint64_t *argument = &call[below(4)];

        *argument = hostile(*argument);
    }
    if (one_in(8))
        normal_memory[below(PROGRAM_PAGES)][below(RM_PAGE_SIZE)] ^= 1;
}

static void check_reply(uint64_t function, int64_t reply)
{
    if (reply == -RM_EBADMSG)
        count_event(EVENT_FORGERY_REFUSED);
    if (reply == -RM_EBUSY)
        count_event(EVENT_LOCK_CONTENDED);
    if (function == RM_SMC_DROP_PAGE || function == RM_SMC_DROP_SPARE)
        REQUIRE(reply < 0 || (uint64_t)reply - NORMAL_BASE < sizeof normal_memory,
                "Linux gets back pages of its own");
    if (function == RM_SMC_STATUS)
        REQUIRE(reply <= UINT32_MAX || (uint64_t)reply - RM_IMAGE_BASE < MOST_PAGES * RM_PAGE_SIZE,
                "exit info holds no wild address");
}

enum rm_linux_event monitor_run_linux(int64_t reply, uint64_t call[5])
{
    struct script *script = &scripts[cpu->index];

    if (cpu->serves_linux)
        check_reply(script->last_function, reply);
    cpu->serves_linux = false;
    cpu->caller = NULL;
    cpu->trainer = NULL;
    REQUIRE(cpu->timer_on, "nothing runs without the timer");
    REQUIRE(cpu->fp.status == script->fp, "Linux sees its own FP registers");
    cpu->fp.status = script->fp = random_word();
    if (one_in(100))
        return RM_LINUX_ABSENT;
    if (!cpu_spend(1 + below(one_in(4) ? 2000 : 50)))
        return RM_LINUX_INTERRUPTED;
    count_step();
    choose_call(script, reply, call);
    script->last_function = call[0];
    cpu->serves_linux = true;
    return RM_LINUX_CALLED;
}
