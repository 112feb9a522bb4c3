/* Shared by the test enclaves. */
#ifndef COMMON_H
#define COMMON_H

#include <ringmaster.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define US 1000UL
#define MS 1000000UL

/* On uart1, if the enclave owns that. */
__attribute__((format(printf, 1, 2))) static inline void say(const char *format, ...)
{
    char line[200];
    va_list arguments;

    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(line, sizeof line, format, arguments);

    va_end(arguments);
    if (rm_device_write(rm_device_open("uart1"), line, length) < 0)
        rm_print(line, length);
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline void spin_for(uint64_t nanoseconds)
{
    for (uint64_t end = rm_now_ns() + nanoseconds; rm_now_ns() < end;) {
    }
}

static inline void wait_periods(unsigned count)
{
    while (count--)
        rm_wait_period();
}

static inline unsigned long number(const char *text)
{
    unsigned long value = 0;

    for (; *text; text++)
        value = value * 10 + (unsigned long)(*text - '0');
    return value;
}

/* Polls once a period until the one request in flight completes. */
static inline struct rm_completion await(void)
{
    struct rm_completion done;

    while (rm_next_completion(&done) != 0)
        rm_wait_period();
    return done;
}

static inline struct rm_completion share(size_t size)
{
    while (rm_submit_share(size, 0) != 0)
        rm_wait_period();
    return await();
}

static inline int finish(int submitted)
{
    return submitted ? submitted : await().result;
}

static inline int open_through(char *shared, const char *path, int flags)
{
    memcpy(shared, path, strlen(path) + 1);
    return finish(rm_submit_open(shared, flags, 0600, 0));
}

/* Writes a page of `value` to a file, and returns whether it reads the same back. */
static inline bool survives_a_file(int fd, char *shared, char value)
{
    memset(shared, value, RM_PAGE_SIZE);
    finish(rm_submit_write(fd, shared, RM_PAGE_SIZE, 0, 0));
    memset(shared, ~value, RM_PAGE_SIZE);
    finish(rm_submit_read(fd, shared, RM_PAGE_SIZE, 0, 0));
    return shared[0] == value && shared[RM_PAGE_SIZE - 1] == value;
}

#endif
