/* Writes the supervisor's events to Linux. While Linux is down, they wait in the print queue. */
#include <ringmaster/channel.h>

#include "../messages.h"

static const char *const phrases[] = {
    [DOSING] = "dosing",
    [LOOP_HUNG] = "the loop has hung, and the motor is off",
    [LOOP_FAILED] = "the loop has failed, and the motor is off",
    [LOOP_GAVE_UP] = "ALARM: the loop stays stopped",
    [LINUX_DOWN] = "Linux is down",
    [LINUX_UP] = "Linux is up",
};

int main(void)
{
    int events = rm_channel_open("events");

    for (;; rm_wait_period()) {
        struct event event;
        struct rm_origin origin;

        while (rm_channel_receive(events, &event, sizeof event, &origin) > 0)
            while (rm_printf("%lu ms, %lu steps: %s\n", origin.sent_ns / 1000000, event.steps,
                             phrases[event.what]) == -RM_EAGAIN)
                rm_wait_period();
    }
}
