#ifndef RM_TICKS_H
#define RM_TICKS_H

#include <stdint.h>

uint64_t rm_ticks_to_ns(uint64_t ticks);

/* Returns nanoseconds since 1970. */
uint64_t rm_calendar_at_power_on(void);

/* Rounds up, so that nothing happens early. */
uint64_t rm_ns_to_ticks(uint64_t nanoseconds);

#endif
