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

#endif
