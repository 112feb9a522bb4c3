#include "clocks.h"

#include <stddef.h>
#include <string.h>

#include "../../../lib/kernel.h"
#include "../../../lib/ticks.h"
#include "../call/wait.h"
#include "../core/time_units.h"
#include "../core/timer.h"
#include "identity.h"

/* pthread_getcpuclockid and clock_getcpuclockid make clocks of an ID, and of these low bits. */
#define ID_SHIFT   3
#define OF_PROCESS 2
#define OF_THREAD  6

static bool is_calendar_set;
static uint64_t calendar_at_power_on;

static bool is_calendar(int clock)
{
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
}

bool is_wall_clock(int clock)
{
    return clock >= CLOCK_REALTIME && clock <= CLOCK_BOOTTIME &&
           clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID;
}

static uint64_t start_of(int clock)
{
    if (!is_calendar(clock))
        return 0;
    /* Reading the calendar may map the rings, which a signal handler must not interrupt. */
    ENTER_SYSCALL;
    return is_calendar_set ? calendar_at_power_on : rm_calendar_at_power_on();
}

uint64_t since_power_on(int clock, uint64_t time)
{
    return time == RM_NEVER ? time : time - smaller(time, start_of(clock));
}

/* The secure OS counts only the whole enclave's time, so a pthread's includes that of the tasks. */
static int thread_run_time(int id, uint64_t *time)
{
    ENTER_SYSCALL;
    const struct thread *thread = thread_with_id(id);

    if (!thread || is_task(thread))
        return -EINVAL;
    *time = thread->run_time + (thread == running_pthread ? enclave_run_time() - running_since : 0);
    return 0;
}

static int read_clock(int clock, uint64_t *time)
{
    int id = ~(clock >> ID_SHIFT), kind = clock < 0 ? clock & ((1 << ID_SHIFT) - 1) : 0;

    if (clock == CLOCK_THREAD_CPUTIME_ID || kind == OF_THREAD)
        return thread_run_time(kind ? id : 0, time);
    if (clock == CLOCK_PROCESS_CPUTIME_ID || (kind == OF_PROCESS && is_own_process(id)))
        *time = enclave_run_time();
    else if (is_wall_clock(clock))
        *time = start_of(clock) + rm_now_ns();
    else
        return -EINVAL;
    return 0;
}

long rm_sys_clock_gettime(int clock, struct timespec *time)
{
    uint64_t now;
    int status = read_clock(clock, &now);

    if (status == 0)
        *time = as_timespec(now);
    return status;
}

long rm_sys_getrusage(int who, struct rusage *usage)
{
    if (who != RUSAGE_SELF && who != RUSAGE_THREAD && who != RUSAGE_CHILDREN)
        return -EINVAL;
    /* musl passes only the kernel's part of the structure, which ends at this field. */
    memset(usage, 0, offsetof(struct rusage, ru_nivcsw) + sizeof usage->ru_nivcsw);
    usage->ru_utime = as_timeval(who == RUSAGE_CHILDREN ? 0 : enclave_run_time());
    return 0;
}

long rm_sys_times(struct tms *times)
{
    const uint64_t tick = NANOSECONDS / 100;

    if (times)
        *times = (struct tms){.tms_utime = (clock_t)(enclave_run_time() / tick)};
    return (long)(rm_now_ns() / tick);
}

long rm_sys_gettimeofday(struct timeval *time)
{
    *time = as_timeval(start_of(CLOCK_REALTIME) + rm_now_ns());
    return 0;
}

long rm_sys_clock_settime(int clock, const struct timespec *time)
{
    ENTER_SYSCALL;
    uint64_t now = rm_now_ns(), calendar;

    if (clock != CLOCK_REALTIME || !from_timespec(time, &calendar) || calendar < now ||
        calendar > INT64_MAX)
        return -EINVAL;
    timers_follow_calendar((int64_t)(calendar - now - start_of(clock)));
    calendar_at_power_on = calendar - now;
    is_calendar_set = true;
    return 0;
}

long rm_sys_clock_getres(int clock, struct timespec *step)
{
    if (read_clock(clock, &(uint64_t){0}) < 0)
        return -EINVAL;
    if (step)
        *step = as_timespec((NANOSECONDS - 1) / rm_counter_hz() + 1);
    return 0;
}

long rm_sys_clock_nanosleep(int clock, int flags, const struct timespec *time,
                            struct timespec *left)
{
    ENTER_SYSCALL;
    uint64_t until;

    if (!is_wall_clock(clock) || !from_timespec(time, &until))
        return -EINVAL;
    if (flags & TIMER_ABSTIME)
        return sleep_until(since_power_on(clock, until));
    until = saturating_add(rm_now_ns(), until);
    int status = sleep_until(until);

    if (status < 0 && left)
        *left = as_timespec(until - smaller(until, rm_now_ns()));
    return status;
}

long rm_sys_nanosleep(const struct timespec *time, struct timespec *left)
{
    return rm_sys_clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
}
