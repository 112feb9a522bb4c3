/*
 * News of enclaves, for the secure console. Queueing a report takes constant time. Wording and
 * sending it waits for time that no task wants, so a slow UART delays no job.
 */
#ifndef REPORT_H
#define REPORT_H

#include "kernel/system.h"

void report_stop(struct enclave *enclave);

/* Reports the 1st, 16th, 256th... overrun. */
void report_overrun(struct enclave *enclave);

/* Sends what it can before `next_release`. Returns that time, or an earlier one to call again. */
uint64_t report_in_spare_time(struct core *core, uint64_t next_release);

#endif
