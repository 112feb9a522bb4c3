#ifndef COUNTER_H
#define COUNTER_H

#include <stdint.h>

/* Since power-on, as an enclave's clock is. Linux's own clocks start later. */
static inline uint64_t counter_ns(void)
{
    uint64_t ticks, hertz;

    __asm__ volatile("isb; mrs %0, cntvct_el0; mrs %1, cntfrq_el0" : "=r"(ticks), "=r"(hertz));
    return (uint64_t)((__uint128_t)ticks * 1000000000 / hertz);
}

#endif
