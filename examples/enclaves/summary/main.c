/* Sees every reading, and tells Linux only whether the pump runs. */
#include <ringmaster/channel.h>

int main(void)
{
    int vitals = rm_channel_open("vitals");

    for (bool was_running = false;; rm_wait_period()) {
        uint8_t reading;

        while (rm_channel_receive(vitals, &reading, 1, NULL) == 1) {
            bool is_running = reading >> 2;

            if (is_running != was_running)
                rm_printf("the pump is %s\n", is_running ? "running" : "stopped");
            was_running = is_running;
        }
    }
}
