/* Fills every FP/SIMD register, stays busy, and counts the values that changed meanwhile. */
#ifndef FP_PATTERN_H
#define FP_PATTERN_H

#include <stdint.h>

#define VECTOR_WORDS 64

#define EACH_VECTOR(op, base)                                                                      \
    ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,"   \
    "31\n" op " q\\n, [" base ", #16 * \\n]\n.endr\n"

static inline unsigned fp_changes(uint64_t seed, uint64_t spins)
{
    uint64_t before[VECTOR_WORDS];
    uint64_t after[VECTOR_WORDS] = {0};
    uint64_t control = seed % 4 << 22; /* the rounding mode */
    uint64_t control_after;
    unsigned changes = 0;

    for (unsigned i = 0; i < VECTOR_WORDS; i++)
        before[i] = seed << 32 | i;
    __asm__ volatile(EACH_VECTOR("ldr", "%2") "msr fpcr, %4\n1: subs %0, %0, #1\nb.ne 1b\n"
                                              "mrs %1, fpcr\n" EACH_VECTOR("str", "%3")
                     : "+&r"(spins), "=&r"(control_after)
                     : "r"(before), "r"(after), "r"(control)
                     : "memory", "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9",
                       "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20",
                       "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31");
    for (unsigned i = 0; i < VECTOR_WORDS; i++)
        changes += before[i] != after[i];
    return changes + (control != control_after);
}

#endif
