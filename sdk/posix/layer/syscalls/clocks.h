/*
 * Every clock runs on the secure timer. CLOCK_REALTIME is libringmaster's calendar until the
 * program sets it.
 */
#ifndef POSIX_CLOCKS_H
#define POSIX_CLOCKS_H

#include <stdbool.h>
#include <stdint.h>

/* Returns whether it is a clock, and doesn't count processor time. */
bool is_wall_clock(int clock);

/* Converts a time on such a clock to one on rm_now_ns's. */
uint64_t since_power_on(int clock, uint64_t time);

#endif
