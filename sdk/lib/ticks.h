#ifndef RM_TICKS_H
#define RM_TICKS_H

#include <stdint.h>

uint64_t rm_ticks_to_ns(uint64_t ticks);

#endif
