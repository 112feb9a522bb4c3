/* These timers send signals. One that expires between two jobs is seen in the second. */
#include "../call/frame.h"
#include "../core/time_units.h"
#include "../core/timer.h"
#include "../thread_calls.h"
#include "clocks.h"

/* This is the least that POSIX allows. */
#define MAX_TIMERS 32

static struct program_timer {
    struct timer timer;
    int clock;
    bool exists;
} timers[MAX_TIMERS];

long rm_sys_getitimer(int timer, struct itimerval *setting)
{
    ENTER_SYSCALL;
    uint64_t left = timer_left(&alarm_timer);

    if (timer != ITIMER_REAL)
        return -EINVAL;
    /* A value of 0 would mean that the timer is disarmed. */
    *setting = (struct itimerval){as_timeval(alarm_timer.interval),
                                  as_timeval(left ? larger(left, 1000) : 0)};
    return 0;
}

long rm_sys_setitimer(int timer, const struct itimerval *setting, struct itimerval *before)
{
    ENTER_SYSCALL;
    uint64_t delay, interval;

    if (timer != ITIMER_REAL || !from_timeval(&setting->it_value, &delay) ||
        !from_timeval(&setting->it_interval, &interval))
        return -EINVAL;
    if (before)
        rm_sys_getitimer(timer, before);
    timer_set(&alarm_timer, delay ? saturating_add(rm_now_ns(), delay) : 0, interval);
    return 0;
}

static bool is_valid_event(const struct timer_event *event)
{
    if (event->kind == SIGEV_NONE)
        return true;
    if (event->kind == SIGEV_THREAD_ID && (!event->thread || !thread_with_id(event->thread)))
        return false;
    return event->signal >= 1 && event->signal <= LAST_SIGNAL;
}

long rm_sys_timer_create(int clock, const struct timer_event *event, int *id)
{
    ENTER_SYSCALL;
    int free = 0;

    while (free < MAX_TIMERS && timers[free].exists)
        free++;
    const struct timer_event usual = {{.sival_int = free}, SIGALRM, SIGEV_SIGNAL, 0};

    event = event ? event : &usual;
    if (!is_wall_clock(clock) || !is_valid_event(event))
        return -EINVAL;
    if (free == MAX_TIMERS)
        return -EAGAIN;
    timers[free] = (struct program_timer){
        .timer = {.cause = {event->kind == SIGEV_NONE ? 0 : event->signal, SI_TIMER, free, 0,
                            event->value},
                  .receiver = event->kind == SIGEV_THREAD_ID ? event->thread : 0},
        .clock = clock,
        .exists = true,
    };
    *id = free;
    return 0;
}

static bool exists(int id)
{
    return (unsigned)id < MAX_TIMERS && timers[id].exists;
}

long rm_sys_timer_gettime(int id, struct itimerspec *setting)
{
    ENTER_SYSCALL;
    if (!exists(id))
        return -EINVAL;
    const struct timer *timer = &timers[id].timer;

    *setting = (struct itimerspec){as_timespec(timer->interval), as_timespec(timer_left(timer))};
    return 0;
}

long rm_sys_timer_settime(int id, int flags, const struct itimerspec *setting,
                          struct itimerspec *before)
{
    ENTER_SYSCALL;
    uint64_t time, interval;

    if (!exists(id) || !setting || !from_timespec(&setting->it_value, &time) ||
        !from_timespec(&setting->it_interval, &interval))
        return -EINVAL;
    if (before)
        rm_sys_timer_gettime(id, before);
    struct timer *timer = &timers[id].timer;
    uint64_t expiry = flags & TIMER_ABSTIME ? larger(since_power_on(timers[id].clock, time), 1)
                                            : saturating_add(rm_now_ns(), time);

    timer->follows_calendar = flags & TIMER_ABSTIME && timers[id].clock == CLOCK_REALTIME;
    timer->overruns = 0;
    timer_set(timer, time ? expiry : 0, time ? interval : 0);
    return 0;
}

long rm_sys_timer_getoverrun(int id)
{
    ENTER_SYSCALL;
    return exists(id) ? timers[id].timer.overruns : -EINVAL;
}

long rm_sys_timer_delete(int id)
{
    ENTER_SYSCALL;
    if (!exists(id))
        return -EINVAL;
    timer_set(&timers[id].timer, 0, 0);
    timers[id].exists = false;
    return 0;
}
