#include "call.h"

#include <ringmaster/posix.h>

#include "../../lib/dispatch.h"
#include "../../lib/kernel.h"
#include "file.h"
#include "reading.h"
#include "request.h"
#include "signals.h"
#include "writing.h"

/* Reading the clock takes longer than most answers do. */
#define LOOKS_PER_CLOCK 64

struct call *volatile this_call;

static uint64_t program_timeout = RM_NO_TIMEOUT;

uint64_t rm_set_timeout(uint64_t nanoseconds)
{
    uint64_t before = program_timeout;

    program_timeout = nanoseconds;
    return before;
}

static uint64_t in_nanoseconds(uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * NANOSECONDS / rm_counter_hz());
}

const struct limits *limits(void)
{
    static struct limits known;

    if (!known.period) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {0};

        rm_syscall(RM_SYS_LIMITS, x);
        known = (struct limits){in_nanoseconds(x[1]), in_nanoseconds(x[2]), x[3], x[4], x[5]};
    }
    return &known;
}

static inline void let_go(struct call *call)
{
    call->is_in_handler = false;
    if (call->request)
        request_release(call->request);
    if (call->file)
        file_let_go(call->file);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    this_call = call->outer;
}

void call_end(struct call *call)
{
    let_go(call);
    if (signals_due())
        signals_deliver();
}

void call_unwind(const void *stack)
{
    while (this_call && (uintptr_t)this_call < (uintptr_t)stack)
        let_go(this_call);
}

bool call_make_progress(void)
{
    bool has_news = rm_dispatch_collect() > 0;

    if (requests_are_owed) {
        requests_are_owed = false;
        writing_resume();
        requests_cancel_abandoned();
        files_close_unused();
    }
    return has_news;
}

static int take_signals(struct call *call)
{
    if (!signals_due())
        return 0;
    if (call->never_restarts || !signals_all_restart())
        return -EINTR;
    call->is_in_handler = true;
    signals_deliver();
    call->is_in_handler = false;
    return 0;
}

/* Spinning is quickest, and the budget would be forfeited anyway. But Linux could use the core. */
static uint64_t patience(void)
{
    return limits()->budget / 4;
}

static int look_at_the_clock(struct call *call)
{
    uint64_t timeout = call->timeout ? call->timeout : program_timeout;
    uint64_t now = rm_now_ns();

    if (!call->deadline)
        call->deadline = sum_or_never(now, timeout);
    if (now >= call->deadline)
        return call->timeout ? -EAGAIN : -ETIMEDOUT;
    if (!call->quiet_since)
        call->quiet_since = now;
    /* Whoever sets a timeout within the budget means to go on in the same job. */
    if (now - call->quiet_since >= patience() && timeout >= limits()->budget) {
        call->has_slept = true;
        rm_wait_period();
    }
    return 0;
}

int call_wait(void)
{
    struct call *call = this_call;

    if (call->never_waits)
        return call->looks++ == 0 && call_make_progress() ? 0 : -EAGAIN;
    if (call_make_progress())
        call->quiet_since = call->has_slept = 0;
    else if (call->looks % LOOKS_PER_CLOCK == 0 && signals_due())
        return take_signals(call);
    else if (!call->has_slept)
        rm_dispatch_hurry();
    if (++call->looks % LOOKS_PER_CLOCK)
        return 0;
    int status = take_signals(call);

    return status < 0 ? status : look_at_the_clock(call);
}

void call_prepare_to_sleep(void)
{
    call_make_progress();
    reading_expect_changes();
    reading_watch();
}

int call_sleep(uint64_t until)
{
    bool spins = until <= rm_now_ns() + patience();

    call_prepare_to_sleep();
    for (uint64_t now; (now = rm_now_ns()) < until;) {
        call_make_progress();
        if (signals_due())
            return -EINTR;
        /* Waking to pass on what is written must not put off the wake-up that was asked for. */
        bool has_work = !writing_is_idle() || files_are_closing();
        bool wakes_early = has_work && (until - now) / 2 >= limits()->period;

        if (!spins)
            rm_wait_event(wakes_early ? now : until);
    }
    return 0;
}
