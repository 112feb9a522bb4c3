/* Drives a PL031 whose interrupt the board calls an edge. It stays high until it is cleared. */
#include <ringmaster.h>
#include <stdio.h>
#include <unistd.h>

enum {
    SECONDS,
    ALARM,
    ENABLE = 4
};

static int next_event(void)
{
    return rm_wait_event(rm_now_ns() + 50000000);
}

int main(void)
{
    volatile uint32_t *rtc = rm_device_map("rtc");
    int before = next_event();

    rtc[ENABLE] = 1;
    rtc[ALARM] = rtc[SECONDS];
    usleep(50000);
    int after_sleep = next_event();

    printf("edge: before=%d after_sleep=%d again=%d\n", before, after_sleep, next_event());
    return 0;
}
