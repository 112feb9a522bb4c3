/* Gives the simulated vehicle its clock when no planner is on the secure UART to do so. */
#include <stdio.h>

#include <ringmaster.h>

int main(void)
{
    int uart = rm_device_open("uart1");

    for (;;) {
        char line[32];
        int size = snprintf(line, sizeof line, "time %lu\n", rm_now_ns() / 1000000);

        rm_device_write(uart, line, (size_t)size);
        rm_wait_period();
    }
}
