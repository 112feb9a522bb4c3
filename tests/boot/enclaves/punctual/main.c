/* punctual PERIOD_US: exits with the latest that a job started, by the counter, in microseconds. */
#include "../common.h"

#define JOBS 100

int main(int argc, char **argv)
{
    uint64_t period = number(argv[argc - 1]) * US;
    uint64_t first = rm_get_stats().release_ns;
    uint64_t latest = 0;

    for (uint64_t job = 1; job <= JOBS; job++) {
        rm_wait_period();
        latest = larger(latest, rm_now_ns() - (first + job * period));
    }
    return latest < period ? (int)(latest / US) : -1;
}
