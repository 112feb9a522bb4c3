/* What the secure OS's bus server needs of the processor. buses.c stands in for it. */
#ifndef CPU_H
#define CPU_H

#include <stdint.h>

uint64_t rm_host_bus_clock(void);

static inline uint64_t cpu_counter(void)
{
    return rm_host_bus_clock();
}

static inline uint64_t cpu_bus_errors(void)
{
    return 0;
}

#endif
