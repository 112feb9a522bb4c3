/* The longest that the kernel's paths take, for `ringmaster calibrate`. */
#include "probe.h"

#define BRIEF_PER_SECOND 10000

/* In the order that the composer reads them. */
enum cost {
    LEAVING,           /* from when a time slice with no calls is due to end, until it has */
    LEAVING_AMID_CALL, /* the same, where Linux has been calling */
    BETWEEN_SLICES,    /* from there until the next one starts */
    ENCLAVE_CALL,
    COSTS,
};

static struct timed_slice {
    uint64_t due, end; /* 0 where there is nothing to time */
    bool has_calls, is_enclave, has_ended;
    uint64_t longest[COSTS];
} slices[DRILL_CORES];

WRAP(syscall_handle);

static void note(struct timed_slice *slice, enum cost cost, uint64_t from, uint64_t to)
{
    if (from && to > from && to - from > slice->longest[cost])
        slice->longest[cost] = to - from;
}

void costs_at_start(uint64_t start, uint64_t expiry, bool is_enclave)
{
    struct timed_slice *slice = &slices[this_core()];

    /* From here on, this is the new slice's time. */
    note(slice, BETWEEN_SLICES, slice->end, start);
    if (!slice->has_calls || !slice->is_enclave)
        note(slice, slice->has_calls ? LEAVING_AMID_CALL : LEAVING, slice->due, slice->end);
    slice->due = expiry > start ? expiry : start;
    slice->end = 0;
    slice->is_enclave = is_enclave;
    slice->has_ended = false;
    /* Entering Linux can't be cut short, so in a brief slice it counts as a call. */
    slice->has_calls = !is_enclave && expiry < start + system_config.timer_hz / BRIEF_PER_SECOND;
}

void costs_at_linux_call(void)
{
    slices[this_core()].has_calls = true;
}

void costs_at_charge(uint64_t end)
{
    slices[this_core()].end = end;
}

void costs_at_decision(uint64_t now, bool is_ordinary)
{
    struct timed_slice *slice = &slices[this_core()];

    /* A second decision follows a report's slice, which has no start. */
    if (slice->has_ended || !is_ordinary)
        slice->end = 0;
    else if (!slice->end)
        slice->end = now;
    slice->has_ended = true;
}

enum outcome __wrap_syscall_handle(struct enclave *enclave)
{
    if (DRILL_HANG && hangs_hold(enclave))
        return OUTCOME_CONTINUE;
    if (DRILL_PROFILES)
        profile_at_call(enclave);
    struct timed_slice *slice = &slices[this_core()];
    uint64_t start = cpu_counter();
    enum outcome outcome = __real_syscall_handle(enclave);

    slice->has_calls = true;
    note(slice, ENCLAVE_CALL, start, cpu_counter());
    return outcome;
}

void costs_say(void)
{
    for (int core = 0; core < DRILL_CORES; core++)
        for (int cost = 0; cost < COSTS; cost++)
            probe_say("cost %d %lu", cost, slices[core].longest[cost]);
}
