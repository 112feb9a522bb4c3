/* Calls to the dispatcher at EL3, which preserves every register that it doesn't answer in. */
#pragma once

#include <stdint.h>

#include <ringmaster/abi/monitor.h>

/* Of the calling convention. The second clears the branch predictor, and its history. */
#define SMCCC_FEATURES     0x80000001UL
#define SMCCC_WORKAROUND_3 0x80003fffUL

/* x1 to x3 are arguments. x1 to x5 are results, which go to `results` unless that is NULL. */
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
    if (results) {
        results[0] = x1;
        results[1] = x2;
        results[2] = x3;
        results[3] = x4;
        results[4] = x5;
    }
    return x0;
}
