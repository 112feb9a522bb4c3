/* The longest that the kernel's paths take, for `ringmaster calibrate`. */
#include "probe.h"

#define BRIEF_PER_SECOND 10000

/* In the order that the composer reads them. */
enum cost {
    LEAVING,           /* from when a turn with no calls is due to end, until it has */
    LEAVING_AMID_CALL, /* the same, where Linux has been calling */
    BETWEEN_TURNS,     /* from there until the next one starts */
    ENCLAVE_CALL,
    COSTS,
};

static struct timed_turn {
    uint64_t due, end; /* 0 where there is nothing to time */
    bool has_calls, is_enclave, has_ended;
    uint64_t longest[COSTS];
} turns[DRILL_CORES];

WRAP(syscall_handle);

static void note(struct timed_turn *turn, enum cost cost, uint64_t from, uint64_t to)
{
    if (from && to > from && to - from > turn->longest[cost])
        turn->longest[cost] = to - from;
}

void costs_at_start(uint64_t start, uint64_t expiry, bool is_enclave)
{
    struct timed_turn *turn = &turns[this_core()];

    /* From here on, this is the new turn's time. */
    note(turn, BETWEEN_TURNS, turn->end, start);
    if (!turn->has_calls || !turn->is_enclave)
        note(turn, turn->has_calls ? LEAVING_AMID_CALL : LEAVING, turn->due, turn->end);
    turn->due = expiry > start ? expiry : start;
    turn->end = 0;
    turn->is_enclave = is_enclave;
    turn->has_ended = false;
    /* Entering Linux can't be cut short, so in a brief turn it counts as a call. */
    turn->has_calls = !is_enclave && expiry < start + system_config.timer_hz / BRIEF_PER_SECOND;
}

void costs_at_linux_call(void)
{
    turns[this_core()].has_calls = true;
}

void costs_at_charge(uint64_t end)
{
    turns[this_core()].end = end;
}

void costs_at_decision(uint64_t now, bool is_ordinary)
{
    struct timed_turn *turn = &turns[this_core()];

    /* A second decision follows a report's turn, which has no start. */
    if (turn->has_ended || !is_ordinary)
        turn->end = 0;
    else if (!turn->end)
        turn->end = now;
    turn->has_ended = true;
}

enum outcome __wrap_syscall_handle(struct enclave *enclave)
{
    struct timed_turn *turn = &turns[this_core()];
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
            probe_say("cost %d %lu", cost, turns[core].longest[cost]);
}
