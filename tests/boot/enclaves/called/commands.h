#ifndef COMMANDS_H
#define COMMANDS_H

#include <stddef.h>
#include <stdint.h>

#define MOST_BYTES 6000

enum command {
    /* Adds the sum of all the inputs to each output's values, or its bytes. Any types will do. */
    ADD_SUM,
    /* Parameter 0's `a` is how many bytes it writes to parameter 1, and its `b` is the result. */
    WRITE,
    /* Gives the caller and the session in parameter 0, and this life's calls in parameter 1. */
    DESCRIBE,
    /* These are beyond the numbers that the drill tries. */
    DAWDLE = 0x7fff0000,
    FAULT,
    EXIT,
};

#define DAWDLE_NS 200000000

static inline uint32_t sum_of(const void *buffer, size_t size)
{
    uint32_t sum = 0;

    for (size_t i = 0; i < size; i++)
        sum += ((const uint8_t *)buffer)[i] * (uint32_t)(i + 1);
    return sum;
}

#endif
