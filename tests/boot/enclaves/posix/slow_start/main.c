/* Computes for several budgets before its loop, and overruns once within it. */
#include <poll.h>
#include <ringmaster.h>
#include <sys/timerfd.h>

#include "../expect.h"

static void compute_for(int64_t time)
{
    for (int64_t end = now(CLOCK_PROCESS_CPUTIME_ID) + time; now(CLOCK_PROCESS_CPUTIME_ID) < end;) {
    }
}

int main(void)
{
    compute_for(MS);
    (void)fputs("waiting for Linux is part of starting\n", stderr);
    compute_for(MS);
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);

    timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, 20 * MS}}, NULL);
    poll(&(struct pollfd){timer, POLLIN, 0}, 1, -1);
    struct rm_stats started = rm_get_stats();

    compute_for(MS / 4);
    rm_set_alarm(rm_now_ns() + 30 * MS);
    if (rm_wait_event(RM_NEVER) != RM_EVENT_SIGNAL)
        return 1;
    printf("slow_start: at_first=%lu later=%lu\n", started.overruns, rm_get_stats().overruns);
    return 0;
}
