#pragma once

#include <ringmaster.h>

static inline bool awaits_linux(void)
{
    uint64_t milliseconds = 0;

    for (const char *digit = rm_getenv("BEGIN_MS"); digit && *digit; digit++)
        milliseconds = 10 * milliseconds + (uint64_t)(*digit - '0');
    return rm_now_ns() < milliseconds * 1000000;
}
