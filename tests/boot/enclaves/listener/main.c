/* listener FLOOD_SIZE: waits on uart1 for nothing, then for one byte, then through a flood. */
#include "../common.h"

#define SLOW_JOBS 100

static int uart;

static void time_out(void)
{
    uint64_t jobs = rm_get_stats().jobs;
    uint64_t until = rm_now_ns() + 23 * MS;
    int events = rm_wait_event(until);
    struct rm_stats stats = rm_get_stats();

    say("timeout: events=%d jobs=%lu late=%ld\n", events, stats.jobs - jobs,
        (int64_t)(stats.release_ns - until));
}

static void wake_once(void)
{
    char byte = 0;

    say("type a byte\n");
    struct rm_stats before = rm_get_stats();
    int events = rm_wait_event(RM_NEVER);
    struct rm_stats after = rm_get_stats();

    rm_device_read(uart, &byte, 1);
    say("woken: events=%d jobs=%lu slept=%lu byte=%d\n", events, after.jobs - before.jobs,
        after.release_ns - before.release_ns, byte);
}

/* Its first jobs leave input waiting, and the others take all there is. */
static void endure(uint64_t size)
{
    uint64_t received = 0, wrong = 0, closest = UINT64_MAX, at_closest = 0;
    uint8_t bytes[64];

    say("type a flood\n");
    for (unsigned job = 0; received < size; job++) {
        uint64_t release = rm_get_stats().release_ns;

        rm_wait_event(RM_NEVER);
        uint64_t gap = rm_get_stats().release_ns - release;
        int count = rm_device_read(uart, bytes, job < SLOW_JOBS ? 2 : sizeof bytes);

        if (gap < closest) {
            closest = gap;
            at_closest = 0;
        }
        at_closest += gap == closest;
        for (int i = 0; i < count; i++)
            wrong += bytes[i] != (uint8_t)received++;
    }
    struct rm_stats stats = rm_get_stats();

    say("flood: wrong=%lu closest=%lu at_closest=%lu response=%lu misses=%lu\n", wrong, closest,
        at_closest, stats.worst_response_ns, stats.misses);
}

int main(int argc, char **argv)
{
    uart = rm_device_open("uart1");
    /* Linux sets the interrupt controller up as it boots, and must not undo anything. */
    while (!rm_proxy_number())
        rm_wait_period();
    /* QEMU stalls on a full console while the test holds its answer back, so let others finish. */
    wait_periods(80);
    time_out();
    wake_once();
    endure(number(argv[argc - 1]));
    rm_wait_event(rm_now_ns() + 500 * MS);
    say("the listener has finished\n");
    return 0;
}
