#pragma once

#include <ringmaster.h>

/* Until shortly before an undisturbed Linux could begin the drill's first scenario. */
static inline bool awaits_linux(void)
{
    return rm_getenv("WAITS_FOR_LINUX") && rm_now_ns() < 1900000000UL;
}
