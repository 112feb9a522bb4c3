/* The longest that the kernel's paths take, for `ringmaster calibrate`. */
#include "kernel/console.h"
#include "probe.h"

/* In the order that the composer reads them. */
enum cost {
    LEAVING_LINUX,   /* from the end that was due to the next turn's start */
    LEAVING_ENCLAVE, /* likewise */
    LINUX_CALL,      /* from the end that was due to the next decision, in a turn with calls */
    ENCLAVE_CALL,    /* likewise; or a whole call, if that is longer */
    COSTS,
};

static struct turn {
    uint64_t due;
    bool is_enclave, has_calls, is_decided;
    uint64_t longest[COSTS];
} turns[DRILL_CORES];

WRAP(syscall_handle);

static void note(struct turn *turn, enum cost cost, uint64_t from, uint64_t to)
{
    if (from && to > from && to - from > turn->longest[cost])
        turn->longest[cost] = to - from;
}

void costs_at_start(uint64_t start, uint64_t expiry, bool is_enclave)
{
    struct turn *turn = &turns[this_core()];

    if (!turn->has_calls)
        note(turn, turn->is_enclave ? LEAVING_ENCLAVE : LEAVING_LINUX, turn->due, start);
    turn->due = expiry;
    turn->is_enclave = is_enclave;
    turn->has_calls = turn->is_decided = false;
}

void costs_at_linux_call(void)
{
    turns[this_core()].has_calls = true;
}

void costs_at_charge(uint64_t end)
{
    struct turn *turn = &turns[this_core()];

    /* A job that ends by itself is in no call by then. */
    if (end < turn->due) {
        turn->due = end;
        turn->has_calls = false;
    }
}

void costs_at_decision(uint64_t now)
{
    struct turn *turn = &turns[this_core()];

    /* A second decision follows a report's turn, which has no start. */
    if (turn->is_decided)
        turn->due = 0;
    if (turn->has_calls)
        note(turn, turn->is_enclave ? ENCLAVE_CALL : LINUX_CALL, turn->due, now);
    turn->is_decided = true;
}

enum outcome __wrap_syscall_handle(struct enclave *enclave)
{
    struct turn *turn = &turns[this_core()];
    uint64_t start = cpu_counter();
    enum outcome outcome = __real_syscall_handle(enclave);

    turn->has_calls = true;
    note(turn, ENCLAVE_CALL, start, cpu_counter());
    return outcome;
}

void costs_say(void)
{
    for (int core = 0; core < DRILL_CORES; core++)
        for (int cost = 0; cost < COSTS; cost++)
            SAY("cost %d %lu", cost, turns[core].longest[cost]);
}
