/* What the programs that run both as enclaves and on Linux have in common. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline void require(bool has_worked, const char *step)
{
    if (has_worked)
        return;
    perror(step);
    exit(EXIT_FAILURE);
}

#endif
