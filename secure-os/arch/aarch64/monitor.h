/* Calls to the dispatcher at EL3, which preserves every register that it doesn't answer in. */
#ifndef MONITOR_H
#define MONITOR_H

#include <stdbool.h>
#include <stdint.h>

#include <ringmaster/abi/monitor.h>

/* Of the calling convention. The second clears the branch predictor, and its history. */
#define SMCCC_FEATURES     0x80000001UL
#define SMCCC_WORKAROUND_3 0x80003fffUL

/* x1 to x3 are arguments, and x1 to x5 results. */
static inline uint64_t monitor_call(uint64_t function, uint64_t first, uint64_t second,
                                    uint64_t third, uint64_t results[5])
{
    register uint64_t x0 __asm__("x0") = function;
    register uint64_t x1 __asm__("x1") = first;
    register uint64_t x2 __asm__("x2") = second;
    register uint64_t x3 __asm__("x3") = third;
    register uint64_t x4 __asm__("x4");
    register uint64_t x5 __asm__("x5");

    __asm__ volatile("smc #0"
                     : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3), "=r"(x4), "=r"(x5)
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
    return (enum rm_linux_event)monitor_call(RM_MONITOR_RUN_LINUX, (uint64_t)reply, 0, 0, call);
}

static inline int monitor_start_core(uint64_t mpidr)
{
    uint64_t unused[5];

    return (int)monitor_call(RM_MONITOR_START_CORE, mpidr, 0, 0, unused);
}

static inline uint64_t monitor_allow(unsigned powers, uint64_t ram_base, uint64_t ram_size)
{
    uint64_t unused[5];

    return monitor_call(RM_MONITOR_ALLOW, powers, ram_base, ram_size, unused);
}

static inline bool monitor_take_seed(uint64_t seed[5])
{
    return monitor_call(RM_MONITOR_TAKE_SEED, 0, 0, 0, seed);
}

static inline bool monitor_can_clear_predictor(void)
{
    uint64_t unused[5];

    return (uint32_t)monitor_call(SMCCC_FEATURES, SMCCC_WORKAROUND_3, 0, 0, unused) == 0;
}

static inline void monitor_clear_predictor(void)
{
    uint64_t unused[5];

    monitor_call(SMCCC_WORKAROUND_3, 0, 0, 0, unused);
}

#endif
