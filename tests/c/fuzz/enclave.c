/* Plays each enclave from trap to trap, and checks what it finds when it resumes. */
#include <string.h>

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/events.h>

#include "fuzz.h"

struct player {
    uint64_t life;             /* unique among all enclaves */
    struct user_context left;  /* as the kernel got them */
    struct user_context saved; /* what the running handler interrupted */
    uint64_t fp;
    uint64_t replacements;
    uint64_t stack_bottom;
    uint64_t fault_handler, jobs_at_fault;
    bool has_called, in_handler, is_dying;
};

static struct player players[ENCLAVES];

bool enclave_is_mapping_region(const struct enclave *enclave)
{
    const struct player *player = &players[enclave_index(enclave)];

    return player->has_called && player->left.x[8] == RM_SYS_MAP_REGION;
}

static void begin_life(struct enclave *enclave, struct player *player, const struct view *view)
{
    static uint64_t lives;

    if (enclave->parent)
        count_event(EVENT_CHILD_STARTED);
    else if (player->life)
        count_event(EVENT_RESTARTED);
    else if (enclave->digest)
        count_event(EVENT_DELIVERED);
    REQUIRE(!player->life || enclave->parent || enclave->restarts, "a stopped enclave stays so");
    *player = (struct player){.life = ++lives, .replacements = player->replacements};
    heap_forget(enclave);
    contents_check_new_life(enclave, view);
}

static void begin_fault_handler(const struct enclave *enclave, struct player *player)
{
    REQUIRE(!player->is_dying && (!player->has_called || enclave->end_signal == RM_SIGKILL),
            "the fault handler follows a fault or a kill, once");
    REQUIRE(enclave->context.pc == player->fault_handler, "it starts where the enclave has said");
    player->is_dying = true;
    player->in_handler = false;
    player->jobs_at_fault = enclave->task->stats.jobs;
    count_event(EVENT_FAULT_HANDLER);
}

static void check_answer(struct enclave *enclave, struct player *player, const uint64_t *answer,
                         const struct view *view)
{
    const uint64_t *call = player->left.x;

    if ((call[8] == RM_SYS_DEVICE_READ || call[8] == RM_SYS_DEVICE_WRITE) &&
        (int64_t)answer[0] != -RM_EBADF && (int64_t)answer[0] != -RM_EINVAL)
        REQUIRE(((int64_t)answer[0] == -RM_EIO) == has_met_bus_error[enclave_index(enclave)],
                "a bus error fails the transfer that caused it, and no other");
    if ((int64_t)answer[0] < 0)
        return;
    heap_note_call(enclave, call, answer);
    if (call[8] == RM_SYS_MEMORY_MAP) {
        uint64_t kept = RM_WHOLE_PAGES(call[2]);

        contents_check_zero(view, answer[1] + kept, RM_WHOLE_PAGES(call[0]) - kept);
        count_event(EVENT_MEMORY_MAPPED);
    } else if (call[8] == RM_SYS_MAP_REGION && answer[0] == 0) {
        for (uint64_t offset = 0; offset < call[1]; offset += RM_PAGE_SIZE)
            REQUIRE(view_find(view, answer[1] + offset), "a region is mapped whole");
        count_event(answer[5] == player->replacements ? EVENT_REGION_MAPPED : EVENT_RINGS_REPLACED);
        player->replacements = answer[5];
    } else if (call[8] == RM_SYS_FAULT_HANDLER) {
        player->fault_handler = call[0];
    } else if (call[8] == RM_SYS_DEVICE_OPEN) {
        REQUIRE(devices[answer[0]].owner == enclave, "only its owner reaches a device");
    } else if (call[8] == RM_SYS_SPAWN) {
        REQUIRE(enclaves[answer[0]].parent == enclave, "only its parent starts a child");
    } else if (call[8] == RM_SYS_SIGNAL_CHILD || call[8] == RM_SYS_REAP) {
        REQUIRE(enclaves[call[0]].parent == enclave, "only its parent ends a child");
        if (call[8] == RM_SYS_REAP)
            count_event(EVENT_CHILD_REAPED);
    }
}

static void resume(struct enclave *enclave, struct player *player, const struct view *view)
{
    if (player->has_called && player->left.x[8] == RM_SYS_SIGNAL_RETURN && player->in_handler) {
        player->left = player->saved;
        player->has_called = player->in_handler = false;
    }
    if (player->has_called && player->left.x[8] == RM_SYS_SIGNAL_LEAVE)
        player->in_handler = false;
    bool diverted = enclave->context.pc != player->left.pc;
    const struct user_context *found = diverted ? &enclave->signals.interrupted : &enclave->context;
    size_t results = player->has_called ? RM_SYSCALL_REGISTERS : 0;

    REQUIRE(memcmp(found->x + results, player->left.x + results,
                   sizeof *found - results * sizeof *found->x) == 0,
            "registers that hold no result are preserved");
    if (player->has_called)
        check_answer(enclave, player, found->x, view);
    if (diverted) {
        REQUIRE(!player->in_handler, "a handler is not interrupted");
        REQUIRE(!(enclave->signals.masked >> enclave->context.x[0] & 1), "masked signals wait");
        player->in_handler = true;
        player->saved = *found;
        count_event(EVENT_SIGNAL_HANDLED);
    }
}

static int trap(struct enclave *enclave, struct player *player)
{
    struct user_context *context = &enclave->context;
    bool interrupted = !cpu_spend(1 + below(one_in(40) ? 1000 : 20));

    for (size_t i = 0; i < COUNT(context->x); i++)
        context->x[i] = random_word();
    context->pc = random_word();
    context->sp =
        RM_STACK_TOP - below(one_in(4) ? RM_STACK_TOP - player->stack_bottom : RM_PAGE_SIZE);
    if (one_in(50))
        context->sp = hostile(context->sp);
    context->thread_pointer = player->life;
    cpu->fp.status = player->fp = random_word();
    cpu->faulted = !interrupted && one_in(enclave->restarts || enclave->parent ? 80 : 1000);
    player->has_called = !interrupted && !cpu->faulted;
    if (player->has_called) {
        calls_choose(enclave);
        cpu->caller = enclave;
    }
    player->left = *context;
    return interrupted ? TRAP_INTERRUPT : TRAP_SYNCHRONOUS;
}

int enclave_run(struct enclave *enclave)
{
    static struct view view;
    struct player *player = &players[enclave_index(enclave)];

    count_step();
    REQUIRE(memcmp(enclave->image, true_program(enclave_index(enclave)), PROGRAM_SIZE) == 0,
            "only the true program runs");
    REQUIRE(enclave->kept_offset <= enclave_ram_size(enclave) - enclave->kept_size,
            "a restart keeps only what is the enclave's own");
    /* The checks of a new life expect all of it to be cleared, as a child's always is. */
    if (!enclave->parent)
        enclave->kept_size = 0;
    if (enclave->signals.fault_jobs_left && !enclave->context.pc) {
        REQUIRE(enclave->first_child, "only a parent waits for others to end");
        count_event(EVENT_CHILDREN_AWAITED);
        cpu->faulted = true;
        cpu_spend(1);
        return TRAP_SYNCHRONOUS;
    }
    tables_use(&enclave->space, &view);
    isolation_check(enclave, &view);
    if (enclave->context.thread_pointer != 0)
        resume(enclave, player, &view);
    else if (enclave->signals.fault_jobs_left)
        begin_fault_handler(enclave, player);
    else
        begin_life(enclave, player, &view);
    REQUIRE(!player->is_dying || !(enclave->restarts || enclave->parent) ||
                enclave->task->stats.jobs < player->jobs_at_fault + 4,
            "a fault handler puts off a restart by four jobs at most");
    REQUIRE(cpu->fp.status == player->fp, "an enclave sees its own FP registers");
    contents_swap_secrets(&view, player->life);
    player->stack_bottom = heap_check(enclave, &view, player->left.sp);
    return trap(enclave, player);
}
