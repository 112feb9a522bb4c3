#include <ringmaster.h>

#include "kernel.h"
#include "print.h"

#define NANOSECONDS 1000000000UL

static uint64_t to_nanoseconds(uint64_t ticks)
{
    uint64_t hz = rm_counter_hz();

    return ticks / hz * NANOSECONDS + ticks % hz * NANOSECONDS / hz;
}

uint64_t rm_now_ns(void)
{
    return to_nanoseconds(rm_counter());
}

void rm_wait_period(void)
{
    rm_print_flush();
    rm_syscall(RM_SYS_YIELD, (uint64_t[RM_SYSCALL_REGISTERS]){0});
}

struct rm_stats rm_get_stats(void)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {0};

    rm_syscall(RM_SYS_STATS, x);
    return (struct rm_stats){
        .jobs = x[1],
        .overruns = x[2],
        .misses = x[3],
        .worst_response_ns = to_nanoseconds(x[4]),
        .release_ns = to_nanoseconds(x[5]),
    };
}
