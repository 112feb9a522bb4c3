/*
 * meter [CHILD]... PERIOD_US REPORT_EVERY: never yields, and works out from the counter alone how
 * much time it gets in each period and how late in the period it last runs.
 */
#include "../common.h"

/* Longer than the other core's turn in QEMU, and shorter than any budget. */
#define PREEMPTED_NS 45000

static uint64_t least = UINT64_MAX, most, response;

static void report(const char *name, uint64_t periods)
{
    say("%s: periods=%lu least=%lu most=%lu response=%lu misses=%lu\n", name, periods, least, most,
        response, rm_get_stats().misses);
}

int main(int argc, char **argv)
{
    uint64_t period = number(argv[argc - 2]) * 1000;
    uint64_t report_every = number(argv[argc - 1]);

    for (int i = 1; i < argc - 2; i++)
        rm_spawn(argv[i]);
    rm_wait_period();
    uint64_t start = rm_get_stats().release_ns;
    uint64_t last = rm_now_ns();
    uint64_t had = 0;
    uint64_t periods = 0;
    uint64_t next_report = report_every;
    int disturbed = 0;

    for (;;) {
        uint64_t now = rm_now_ns();

        if (now - start >= period) {
            if (!disturbed && had < least)
                least = had;
            most = had > most ? had : most;
            response = last - start > response ? last - start : response;
            start += period;
            had = 0;
            /* The time that a report takes looks like a preemption. */
            disturbed = ++periods == next_report;
            if (disturbed) {
                report(argv[0], periods);
                next_report += report_every;
            }
        } else if (now - last < PREEMPTED_NS) {
            had += now - last;
        }
        last = now;
    }
}
