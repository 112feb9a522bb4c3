/* Computes for several budgets before its loop, and overruns once within it. */
#include <ringmaster.h>

#include "../expect.h"

static void compute_for(int64_t time)
{
    for (int64_t end = now(CLOCK_PROCESS_CPUTIME_ID) + time; now(CLOCK_PROCESS_CPUTIME_ID) < end;) {
    }
}

int main(void)
{
    compute_for(MS);
    fputs("waiting for Linux is part of starting\n", stderr);
    compute_for(MS);
    rm_wait_period();
    struct rm_stats started = rm_get_stats();

    compute_for(MS / 4);
    rm_wait_period();
    printf("slow_start: at_first=%lu later=%lu\n", started.overruns, rm_get_stats().overruns);
    return 0;
}
