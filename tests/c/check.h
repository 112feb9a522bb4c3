/* Each host test is a program that exits with 1 at its first failed check. */
#ifndef CHECK_H
#define CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check_equal(int64_t actual, int64_t expected, const char *what, int line)
{
    if (actual == expected)
        return;
    (void)fprintf(stderr, "line %d: %s is %ld, not %ld\n", line, what, actual, expected);
    exit(1);
}

#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal((int64_t)(actual), (int64_t)(expected), #actual, __LINE__)
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __LINE__)

/* The same sequence in every run. */
static inline uint32_t random_below(uint32_t limit)
{
    static unsigned short state[3] = {1, 2, 3};

    return (uint32_t)nrand48(state) % limit;
}

#endif
