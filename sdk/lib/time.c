#include <ringmaster.h>

#include "kernel.h"
#include "ticks.h"
#include "waiting.h"

#define NANOSECONDS 1000000000UL

uint64_t rm_ticks_to_ns(uint64_t ticks)
{
    uint64_t hz = rm_counter_hz();

    return ticks / hz * NANOSECONDS + ticks % hz * NANOSECONDS / hz;
}

uint64_t rm_ns_to_ticks(uint64_t nanoseconds)
{
    uint64_t hz = rm_counter_hz();

    if (nanoseconds == RM_NEVER || nanoseconds / NANOSECONDS >= UINT64_MAX / hz)
        return UINT64_MAX;
    return nanoseconds / NANOSECONDS * hz +
           (nanoseconds % NANOSECONDS * hz + NANOSECONDS - 1) / NANOSECONDS;
}

uint64_t rm_now_ns(void)
{
    return rm_ticks_to_ns(rm_counter());
}

__attribute__((weak)) void rm_before_waiting(void)
{
    rm_print_flush();
}

__attribute__((weak)) bool rm_is_in_task(void)
{
    return false;
}

void rm_wait_period(void)
{
    if (!rm_is_in_task())
        rm_before_waiting();
    rm_syscall(RM_SYS_YIELD, (uint64_t[RM_SYSCALL_REGISTERS]){0});
}

int rm_wait_event(uint64_t until_ns)
{
    uint64_t until = rm_ns_to_ticks(until_ns), progress = 0;
    int events;

    /* A parent or a child is released in every period, whatever it waits for. */
    do {
        if (!rm_is_in_task())
            rm_before_waiting();
        rm_syscall(RM_SYS_WAIT, (uint64_t[RM_SYSCALL_REGISTERS]){progress, until});
        progress = RM_STILL_WAITING;
        events = (int)rm_syscall(RM_SYS_TAKE_EVENTS, (uint64_t[RM_SYSCALL_REGISTERS]){0});
    } while (!events && rm_counter() < until);
    return events;
}

void rm_set_alarm(uint64_t at_ns)
{
    rm_syscall(RM_SYS_ALARM, (uint64_t[RM_SYSCALL_REGISTERS]){rm_ns_to_ticks(at_ns)});
}

struct rm_stats rm_get_stats(void)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {0};

    rm_syscall(RM_SYS_STATS, x);
    return (struct rm_stats){
        .jobs = x[1],
        .overruns = x[2],
        .misses = x[3],
        .worst_response_ns = rm_ticks_to_ns(x[4]),
        .release_ns = rm_ticks_to_ns(x[5]),
    };
}

static uint64_t run_time(size_t result)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {0};

    rm_syscall(RM_SYS_RUN_TIME, x);
    return rm_ticks_to_ns(x[result]);
}

uint64_t rm_run_time_ns(void)
{
    return run_time(1);
}

uint64_t rm_job_time_ns(void)
{
    return run_time(2);
}

uint64_t rm_longest_job_ns(void)
{
    return rm_ticks_to_ns((uint64_t)rm_syscall(RM_SYS_STATS, (uint64_t[RM_SYSCALL_REGISTERS]){0}));
}
