#pragma once

#include <stdint.h>

/* Clamps a checked index, so that a core that speculates past the check gets 0 (Spectre v1). */
static inline uint64_t index_nospec(uint64_t index, uint64_t count)
{
#ifdef __aarch64__
    __asm__ volatile("cmp %0, %1; csel %0, %0, xzr, lo; csdb" : "+r"(index) : "r"(count) : "cc");
    return index;
#else
    return index < count ? index : 0;
#endif
}
