/* Calls to the dispatcher at EL3, which preserves every register that it doesn't answer in. */
#ifndef MONITOR_H
#define MONITOR_H

#include <stdbool.h>
#include <stdint.h>

#include <ringmaster/abi/monitor.h>

static inline uint64_t monitor_call(uint64_t function, uint64_t argument, uint64_t results[5])
{
    register uint64_t x0 __asm__("x0") = function;
    register uint64_t x1 __asm__("x1") = argument;
    register uint64_t x2 __asm__("x2");
    register uint64_t x3 __asm__("x3");
    register uint64_t x4 __asm__("x4");
    register uint64_t x5 __asm__("x5");

    __asm__ volatile("smc #0"
                     : "+r"(x0), "+r"(x1), "=r"(x2), "=r"(x3), "=r"(x4), "=r"(x5)
                     :
                     : "memory");
    results[0] = x1;
    results[1] = x2;
    results[2] = x3;
    results[3] = x4;
    results[4] = x5;
    return x0;
}

static inline enum rm_linux_event monitor_run_linux(int64_t reply, uint64_t call[5])
{
    return (enum rm_linux_event)monitor_call(RM_MONITOR_RUN_LINUX, (uint64_t)reply, call);
}

static inline int monitor_start_core(uint64_t mpidr)
{
    uint64_t unused[5];

    return (int)monitor_call(RM_MONITOR_START_CORE, mpidr, unused);
}

static inline void monitor_allow(unsigned powers)
{
    uint64_t unused[5];

    monitor_call(RM_MONITOR_ALLOW, powers, unused);
}

static inline bool monitor_take_seed(uint64_t seed[5])
{
    return monitor_call(RM_MONITOR_TAKE_SEED, 0, seed);
}

#endif
