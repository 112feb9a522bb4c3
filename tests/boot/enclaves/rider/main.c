/* Drives chip 1 of a shared bus in every job, and tries what its policy forbids. */
#include <ringmaster/bus.h>

#include "../common.h"

int main(int argc, char **argv)
{
    int drive = rm_bus_open("pins/drive");
    int foreign = rm_bus_open("pins/stuck");
    int high = rm_bus_submit(drive, 1, 13);
    int low = rm_bus_submit(drive, 1, 1);
    int chip = rm_bus_submit(drive, 2, 5);
    uint64_t wrong = 0;
    uint64_t latency = 0;

    for (uint32_t job = 1;; job++) {
        uint32_t value = 2 + job % 11;
        uint64_t asked = rm_now_ns();
        struct rm_bus_result result = {0};

        wrong += rm_bus_submit(drive, 1, value) != 0;
        int second = rm_bus_submit(drive, 1, value);

        rm_wait_period();
        /* The result has the pins' directions, and then the data and the select as they stood. */
        wrong += rm_bus_result(drive, 1, &result) != 0 ||
                 result.value != (0xfc << 8 | value << 4 | 1 << 2) || second == 0;
        latency = larger(latency, result.ended_ns - asked);
        if (job % 50 == 0)
            say("%s: jobs=%u wrong=%lu latency=%lu foreign=%d high=%d low=%d chip=%d\n",
                argv[argc - 1], job, wrong, latency, foreign, high, low, chip);
    }
}
