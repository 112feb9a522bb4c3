/* The longest that the kernel's paths take, for `ringmaster calibrate`. */
#include "probe.h"

#define BRIEF_PER_SECOND 10000
/* A call or a fault this near the end of a time slice is put off until then, as the worst case. */
#define LAST_MOMENT_PER_SECOND 50000

/* In the order that the composer reads them. */
enum cost {
    LEAVING,           /* from when a time slice with no calls is due to end, until it has */
    LEAVING_AMID_CALL, /* the same, where Linux has been calling */
    BETWEEN_SLICES,    /* from there until the next one starts */
    ENCLAVE_CALL,
    AFTER_ENCLAVE, /* from when its time slice is due to end, until the next one starts */
    AFTER_ANY,     /* the same for Linux's too, and from a release amid a decision */
    COSTS,
};

static struct timed_slice {
    uint64_t due, end; /* 0 where there is nothing to time */
    uint64_t thread_due, thread_end;
    bool has_calls, is_enclave, has_ended, has_job_ended;
    uint64_t longest[COSTS];
} slices[DRILL_CORES];

WRAP(enclave_record_frames);
WRAP(run_enclave_until);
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
    if (slice->end) {
        uint64_t due = earlier(slice->due, slice->end);

        if (!slice->has_job_ended)
            note(slice, BETWEEN_SLICES, slice->end, start);
        note(slice, slice->is_enclave && slice->has_job_ended ? AFTER_ENCLAVE : AFTER_ANY, due,
             start);
        if (!slice->has_calls || !slice->is_enclave)
            note(slice, slice->has_calls ? LEAVING_AMID_CALL : LEAVING, due, slice->end);
    }
    slice->due = expiry;
    slice->end = slice->thread_end = slice->thread_due = 0;
    slice->is_enclave = is_enclave;
    slice->has_ended = slice->has_job_ended = false;
    /* Entering Linux can't be cut short, so in a brief slice it counts as a call. */
    slice->has_calls = expiry <= start ||
                       (!is_enclave && expiry < start + system_config.timer_hz / BRIEF_PER_SECOND);
    slice->is_enclave |= expiry <= start;
}

void costs_at_linux_call(void)
{
    slices[this_core()].has_calls = true;
}

void costs_at_charge(uint64_t end, bool has_job_ended)
{
    struct timed_slice *slice = &slices[this_core()];

    slice->end = end;
    slice->has_job_ended = has_job_ended;
}

void costs_at_thread_charge(uint64_t end, bool has_job_ended)
{
    struct timed_slice *slice = &slices[this_core()];

    slice->thread_end = end;
    slice->has_calls = true;
    if (!has_job_ended)
        slice->thread_due = 0;
}

void costs_at_decision(uint64_t now, bool is_ordinary)
{
    struct timed_slice *slice = &slices[this_core()];

    /* The analysis counts a second decision apart, or it follows a report's slice. */
    if (slice->has_ended || !is_ordinary)
        slice->end = 0;
    else if (!slice->end)
        slice->end = now;
    slice->has_ended = true;
}

/* For an enclave's threads, which pay the same overheads as a core's tasks. */
enum outcome __wrap_run_enclave_until(struct enclave *enclave, uint64_t expiry)
{
    struct timed_slice *slice = &slices[this_core()];
    uint64_t start = enclave->core->slice.since;

    /* The enclave may have idled meanwhile. */
    if (enclave->threads->main_rests_until > enclave->task->release)
        slice->thread_end = 0;
    if (slice->thread_end && slice->thread_due)
        note(slice, AFTER_ENCLAVE, earlier(slice->thread_due, slice->thread_end), start);
    else
        note(slice, BETWEEN_SLICES, slice->thread_end, start);
    slice->thread_due = expiry;
    slice->thread_end = 0;
    return __real_run_enclave_until(enclave, expiry);
}

static void await_last_moment(const struct timed_slice *slice)
{
    uint64_t due = slice->thread_due ? slice->thread_due : slice->due;

    if (due < cpu_counter() + system_config.timer_hz / LAST_MOMENT_PER_SECOND)
        while (cpu_counter() < due) {
        }
}

void __wrap_enclave_record_frames(struct enclave *enclave)
{
    slices[this_core()].has_calls = true;
    if (DRILL_CALIBRATES)
        await_last_moment(&slices[this_core()]);
    __real_enclave_record_frames(enclave);
}

enum outcome __wrap_syscall_handle(struct enclave *enclave)
{
    if (DRILL_HANG && hangs_hold(enclave))
        return OUTCOME_CONTINUE;
    if (DRILL_PROFILES)
        profile_at_call(enclave);
    struct timed_slice *slice = &slices[this_core()];

    if (DRILL_CALIBRATES)
        await_last_moment(slice);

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
