/*
 * The log of enclaves' exits, overruns and lost input. Queueing a report takes constant time. It is
 * formatted and sent in time that no task wants, so a slow UART delays no job. While an enclave
 * owns the secure console, or if there is none, Linux can ask instead how enclaves have stopped.
 */
#pragma once

#include "kernel/system.h"

void report_stop(struct enclave *enclave);

/* These report the 1st, 16th, 256th... */
void report_overrun(struct enclave *enclave, bool is_first);
void report_line_error(const struct device *device);

/* When this core next has something to send. */
uint64_t report_next_time(const struct core *core);

void report_dispatch(struct core *core, uint64_t expiry);

int64_t report_exit_count(void);
