#ifndef FAKE_MONITOR_H
#define FAKE_MONITOR_H

#include <stdbool.h>
#include <stdint.h>

#include <ringmaster/abi/monitor.h>

enum rm_linux_event monitor_run_linux(int64_t reply, uint64_t call[5]);
int monitor_start_core(uint64_t mpidr);
uint64_t monitor_allow(unsigned powers, uint64_t ram_base, uint64_t ram_size);
bool monitor_can_clear_predictor(void);
void monitor_clear_predictor(void);
bool monitor_take_seed(uint64_t seed[5]);

#define SMCCC_FEATURES     1
#define SMCCC_WORKAROUND_3 2

static inline uint64_t monitor_call(uint64_t function, uint64_t first, uint64_t second,
                                    uint64_t third, uint64_t results[5])
{
    switch (function) {
    case RM_MONITOR_RUN_LINUX:
        return monitor_run_linux((int64_t)first, results);
    case RM_MONITOR_START_CORE:
        return (uint64_t)monitor_start_core(first);
    case RM_MONITOR_ALLOW:
        return monitor_allow((unsigned)first, second, third);
    case RM_MONITOR_TAKE_SEED:
        return monitor_take_seed(results);
    case SMCCC_FEATURES:
        return !monitor_can_clear_predictor();
    case SMCCC_WORKAROUND_3:
        monitor_clear_predictor();
        return 0;
    default:
        __builtin_trap();
    }
}

#endif
