/* For a UART that divides its clock twice: into samples, and those into bits. */
#pragma once

#include <stdint.h>

#define FEWEST_SAMPLES 8
#define MOST_SAMPLES   32

struct divisors {
    uint32_t per_sample, samples;
};

/* The pair that comes nearest to the rate. It is all 0 if none is in range. */
static inline struct divisors nearest_divisors(uint32_t clock_hz, uint32_t bit_rate, uint32_t most)
{
    struct divisors best = {0};
    uint64_t least_error = UINT64_MAX;

    for (uint32_t samples = FEWEST_SAMPLES; samples <= MOST_SAMPLES; samples++) {
        uint64_t step = (uint64_t)bit_rate * samples, count = (clock_hz + step / 2) / step;
        uint64_t error =
            count * step > clock_hz ? count * step - clock_hz : clock_hz - count * step;

        if (step <= clock_hz && count <= most && error <= least_error) {
            best = (struct divisors){(uint32_t)count, samples};
            least_error = error;
        }
    }
    return best;
}
