/* Shared by the test enclaves. */
#ifndef COMMON_H
#define COMMON_H

#include <ringmaster.h>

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

#endif
