/* A failed check ends the enclave with a status that fails the run. */
#ifndef CHECK_H
#define CHECK_H

#include <ringmaster.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition)

static inline void check(bool holds, const char *condition)
{
    if (holds)
        return;
    rm_printf("failed: %s\n", condition);
    rm_exit(9);
}

static inline bool is(const char *word, const char *other)
{
    return word && strcmp(word, other) == 0;
}

#endif
