#include "timer.h"

#include <limits.h>

#include "../../../lib/kernel.h"
#include "../../../lib/ticks.h"

/* A fast timer whose signal nobody takes would otherwise leave the program no time to run. */
#define QUIET_NS 500000

struct timer alarm_timer = {.cause = {.signal = SIGALRM, .code = SI_KERNEL}};

static struct timer *armed;
static uint64_t preemption = RM_NEVER;
static volatile uint64_t alarm_time = RM_NEVER;

static void set_alarm(void)
{
    uint64_t time = preemption;

    for (const struct timer *each = armed; each; each = each->next)
        time = smaller(time, larger(each->expiry, each->quiet_until));
    if (time == alarm_time)
        return;
    /* Either the old alarm or the new may go off during the change. */
    alarm_time = smaller(time, alarm_time);
    rm_syscall(RM_SYS_ALARM, (uint64_t[RM_SYSCALL_REGISTERS]){rm_ns_to_ticks(time)});
    alarm_time = time;
}

bool timers_claim_alarm(void)
{
    return rm_now_ns() >= alarm_time;
}

void timers_set_preemption(uint64_t time)
{
    preemption = time;
    set_alarm();
}

static void disarm(struct timer *timer)
{
    struct timer **link = &armed;

    while (*link && *link != timer)
        link = &(*link)->next;
    if (*link)
        *link = timer->next;
    timer->expiry = 0;
}

void timer_set(struct timer *timer, uint64_t expiry, uint64_t interval)
{
    disarm(timer);
    timer->expiry = expiry;
    timer->interval = interval;
    timer->quiet_until = 0;
    if (expiry) {
        timer->next = armed;
        armed = timer;
    }
    set_alarm();
}

uint64_t timer_left(const struct timer *timer)
{
    uint64_t now = rm_now_ns();

    return timer->expiry ? larger(timer->expiry, now + 1) - now : 0;
}

void timers_follow_calendar(int64_t step)
{
    for (struct timer *each = armed; each; each = each->next)
        if (each->follows_calendar && each->expiry != RM_NEVER)
            each->expiry =
                step > 0 && each->expiry <= (uint64_t)step ? 1 : each->expiry - (uint64_t)step;
    set_alarm();
}

/* Returns whether the expiry has made a new signal pending. */
static bool notify(struct timer *timer, uint64_t expiries)
{
    struct thread *receiver = timer->receiver ? thread_with_id(timer->receiver) : NULL;
    struct signal_cause *pending =
        timer->cause.code == SI_TIMER ? signals_find_timer(timer->cause.process) : NULL;
    uint64_t overruns = pending ? (uint64_t)pending->user + expiries : expiries - 1;

    timer->cause.user = timer->overruns = (int)smaller(overruns, INT_MAX);
    signals_from_outside++;
    if (pending)
        pending->user = timer->overruns;
    if (pending || !timer->cause.signal || (timer->receiver && !receiver))
        return false;
    signals_send(receiver, &timer->cause);
    return !signal_is_ignored(timer->cause.signal);
}

void timers_expire(void)
{
    uint64_t now = rm_now_ns();

    for (struct timer *each = armed; each; each = each->next) {
        if (each->expiry > now)
            continue;
        uint64_t missed = each->interval ? (now - each->expiry) / each->interval : 0;

        each->quiet_until = notify(each, missed + 1) ? 0 : now + QUIET_NS;
        if (each->interval)
            each->expiry = saturating_add(each->expiry + missed * each->interval, each->interval);
        else
            disarm(each);
    }
    if (preemption <= now) {
        preemption = RM_NEVER;
        must_reschedule = scheduler;
    }
    set_alarm();
}
