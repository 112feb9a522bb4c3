/* Shared by the test enclaves of `runtime: posix`. */
#ifndef EXPECT_H
#define EXPECT_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define MS 1000000L

static int checks, first_failure;

static inline void expect(bool holds, int line)
{
    checks++;
    if (!holds && !first_failure)
        first_failure = line;
}

#define EXPECT(condition)         expect(condition, __LINE__)
#define EXPECT_ERROR(call, error) expect((long)(call) == -1 && errno == (error), __LINE__)

static inline void report(const char *part)
{
    printf("%s: checks=%d failed_line=%d\n", part, checks, first_failure);
    checks = first_failure = 0;
}

#define RUN(part) (part(), report(#part))

static inline int64_t now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

#endif
