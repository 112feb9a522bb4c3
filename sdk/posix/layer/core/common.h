/* Every file of the layer needs these headers and this arithmetic. */
#ifndef POSIX_COMMON_H
#define POSIX_COMMON_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#include <ringmaster.h>

#include "../calls.h"

#define NANOSECONDS 1000000000UL

/* For what every call goes through, even from the files that are compiled for size. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
    return a + smaller(b, RM_NEVER - a);
}

#endif
