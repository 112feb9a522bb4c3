/* A driver for Arm's PL031. It sleeps until the clock's alarm, and queues each second that passes.
 */
#include <ringmaster.h>
#include <ringmaster/region.h>

struct pl031 {
    uint32_t seconds, alarm, load, control;
    uint32_t interrupt_enabled, raw_status, status, clear;
};

int main(void)
{
    volatile struct pl031 *rtc = rm_device_map("rtc");
    struct rm_queue ticks;

    if (!rtc || rm_queue_open(&ticks, "ticks", sizeof(uint32_t)) < 0)
        return 1;
    /* After a restart, the device is as the last life left it. */
    rtc->control = 1;
    rtc->interrupt_enabled = 1;
    for (;;) {
        uint32_t now = rtc->seconds;
        uint32_t *tick = rm_queue_reserve(&ticks);

        if (tick) {
            *tick = now;
            rm_queue_commit(&ticks, sizeof *tick);
        }
        rtc->clear = 1;
        rtc->alarm = now + 1;
        /* The alarm may have been set too late, and an event may have no cause. */
        while (rtc->seconds == now)
            rm_wait_event(RM_NEVER);
    }
}
