/* stepper FROM TO passes on the time of a sample. The last stage reports how old each is. */
#include <ringmaster/channel.h>

#include "../common.h"

int main(int argc, char **argv)
{
    int from = rm_channel_open(argv[1]), to = rm_channel_open(argv[2]);
    uint64_t oldest = 0;

    for (uint64_t jobs = 1;; jobs++) {
        /* Without an offset, this sleep would move its releases. */
        if (jobs == 1)
            rm_wait_event(rm_now_ns() + 12 * MS);
        rm_wait_period();

        uint64_t sampled = rm_now_ns(), release = rm_get_stats().release_ns;

        if (from >= 0 && rm_channel_receive(from, &sampled, sizeof sampled, NULL) < 0)
            continue;
        if (to >= 0)
            rm_channel_send(to, &sampled, sizeof sampled);
        if (jobs > 5 && rm_now_ns() - sampled > oldest)
            oldest = rm_now_ns() - sampled;
        if (to < 0 && jobs % 50 == 0)
            say("actuator: oldest=%lu phase=%lu\n", oldest, release % (10 * MS));
    }
}
