/* Keeps a request in flight, and reports on uart1 a while after Linux has stopped answering. */
#include <stdio.h>

#include "../common.h"

#define SILENT_JOBS 1500

int main(void)
{
    struct rm_completion done;
    uint64_t answers = 0;
    uint64_t latest_start = 0;
    char line[160];

    while (rm_submit_close(-1, 0) != 0)
        rm_wait_period();
    for (unsigned silent = 0; silent < SILENT_JOBS; silent++) {
        rm_wait_period();
        uint64_t now = rm_now_ns();
        uint64_t delay = now - rm_get_stats().release_ns;

        latest_start = delay > latest_start ? delay : latest_start;
        if (rm_next_completion(&done) == 0) {
            answers++;
            silent = 0;
            rm_submit_close(-1, 0);
        }
    }
    struct rm_stats stats = rm_get_stats();
    int length = snprintf(
        line, sizeof line, "witness: answers=%lu start=%lu response=%lu misses=%lu overruns=%lu\n",
        answers, latest_start, stats.worst_response_ns, stats.misses, stats.overruns);

    rm_device_write(rm_device_open("uart1"), line, (size_t)length);
    return 0;
}
